// Keeping `fork` from copying a logger while one of our lines holds its sinks' locks.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/console.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Any number of threads may be inside. A `fork` closes the gate and waits for them to leave, though not for
/// long: a sink may be stuck, or be waiting for the thread that forks. The child then finds the gate shut for
/// good, since the locks may never be released there.
///
/// Each side announces itself and then looks for the other, with sequential consistency, so one sees the
/// other.
class PHASETRACE_DETAIL_PER_MODULE fork_gate {
public:
  /// Call before the first passage, from a module that is pinned.
  static void install() noexcept {
    if (!is_installed.exchange(true))
      os::around_fork(close, open_in_parent, open_in_child);
  }

  /// Inside to the end of its scope, if `is_let_in()`. Passages of one thread do not nest.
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

  /// A sink may itself fork.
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
