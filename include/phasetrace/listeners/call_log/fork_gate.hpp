// Keeping `fork` from copying a logger while one of our threads holds the locks of its sinks.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/console.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A gate that any number of logging threads may be inside at once. Before a `fork`, the gate closes and
/// waits for those threads to leave. It waits only a second, because a sink may be stuck, or be waiting for
/// the thread that forks. If the wait times out, the child's gate stays shut for good, because the sink's
/// locks may never be released in the child.
///
///     a thread that logs:   ++inside;  enter only if forks == 0;
///     a thread that forks:  ++forks;   wait until inside == 0;
///
/// All four operations are sequentially consistent, so at least one thread sees the other's increment.
class PHASETRACE_DETAIL_PER_MODULE fork_gate {
public:
  /// Call before the first `passage`, from a module that is pinned.
  static void install() noexcept {
    if (!is_installed.exchange(true))
      os::around_fork(close, open_in_parent, open_in_child);
  }

  /// Enters the gate until the end of the scope, if `is_let_in()`. A thread must not nest passages.
  class passage {
  public:
    passage() noexcept {
      for (unsigned attempt = 0; !is_shut && !try_to_enter() && !is_forking; ++attempt)
        os::back_off(attempt);
      if (!is_inside && !has_warned.exchange(true))
        warn({"this process was forked while a logger was stuck in a sink; it writes to no logger of the "
              "program's"});
    }
    ~passage() {
      if (is_inside)
        --inside;
      is_inside = false;
    }
    passage(const passage&) = delete;
    passage& operator=(const passage&) = delete;

    bool is_let_in() const noexcept { return is_inside; }
  };

private:
  static constexpr std::int64_t patience_ns = 1'000'000'000;

  static bool try_to_enter() noexcept {
    // The host's own fork handlers may log while this thread has the gate closed.
    if (is_forking ? !has_drained : forks != 0)
      return false;
    ++inside;
    is_inside = is_forking || forks == 0;
    if (!is_inside)
      --inside;
    return is_inside;
  }

  /// This thread's own part of `inside`. It is 1 if a sink is calling `fork`.
  static unsigned own_share() noexcept { return is_inside ? 1 : 0; }

  static void close() noexcept {
    ++forks;
    is_forking = true;
    const std::int64_t deadline = os::steady_ns() + patience_ns;
    for (unsigned attempt = 0; !(has_drained = inside == own_share()) && os::steady_ns() < deadline;
         ++attempt)
      os::back_off(attempt);
  }

  static void open_in_parent() noexcept {
    is_forking = false;
    --forks;
  }

  static void open_in_child() noexcept {
    is_forking = false;
    is_shut = is_shut || !has_drained;
    inside = own_share();
    forks = 0;
  }

  static inline std::atomic<unsigned> inside{0}, forks{0};
  static inline std::atomic<bool> is_installed{false}, is_shut{false}, has_warned{false};
  static inline thread_local bool is_inside = false, has_drained = false, is_forking = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
