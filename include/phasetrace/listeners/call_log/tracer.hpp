// The tracer's settings and each thread's depth, of which a process has one set however many modules trace.
//
// Modules built by different compilers share these structures, as they do those of bus/link.hpp.
#pragma once

#include <phasetrace/abi/services.hpp>
#include <phasetrace/listeners/call_log/categories.hpp>
#include <phasetrace/platform/posix/undisturbed.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The characters of a value that the log shows, until `set_trace_value_limit` changes that.
inline constexpr std::size_t default_trace_value_limit = 320;
/// As a limit of depth or of characters: none.
inline constexpr std::size_t no_trace_limit = SIZE_MAX;

namespace detail {

/// A list of categories or of rules. It is never changed or freed, so any thread may read it at any time.
struct kept_list {
  const kept_list* next;
  std::size_t size;

  std::string_view text() const noexcept { return {reinterpret_cast<const char*>(this + 1), size}; }
};

/// Where a thread is among its traced calls. Each call puts back what it found, which also makes good the
/// ends that `longjmp` skipped inside it.
struct trace_position {
  /// Of the innermost call, shown or not. Null for none.
  const kept_list* categories;
  /// The calls that are shown.
  std::uint32_t depth;
  /// Whether the innermost call is past the depth limit.
  bool is_too_deep;
};

struct tracing_thread {
  trace_position position;
  /// In a formatter, a listener or a sink, where traced functions run untraced.
  bool is_busy;
  /// In a sink, which must not be entered again.
  bool is_logging;
};

/// Settings are relaxed where they point to nothing: a call that races with a change may follow either value.
struct tracer {
  tracing_thread& (*this_thread)() noexcept;
  /// Null chooses every call.
  std::atomic<const kept_list*> rules{nullptr};
  std::atomic<std::size_t> depth_limit{no_trace_limit};
  std::atomic<std::size_t> value_limit{default_trace_value_limit};
  std::atomic<const kept_list*> kept{nullptr};
  std::atomic<bool> has_read_environment{false};

  bool chooses(std::string_view site_categories) const noexcept {
    const kept_list* current = rules.load(std::memory_order_acquire);
    return current == nullptr || rules_choose(current->text(), site_categories);
  }

  /// Equal texts share a copy, so switching back and forth takes no more memory. Null if there is none.
  const kept_list* keep(std::string_view text) noexcept {
    const kept_list* first = kept.load(std::memory_order_acquire);
    for (const kept_list* each = first; each != nullptr; each = each->next)
      if (each->text() == text)
        return each;
    const os::undisturbed host;
    void* memory = std::malloc(sizeof(kept_list) + text.size());
    if (memory == nullptr)
      return nullptr;
    auto* added = new (memory) kept_list{first, text.size()};
    text.copy(reinterpret_cast<char*>(added + 1), text.size());
    while (!kept.compare_exchange_weak(added->next, added)) {
    }
    return added;
  }
};

/// Every module that traces holds a copy of this, and the first to be used serves them all. Nothing here has
/// a constructor to run or a destructor, so it works from before `main` until the process is gone.
class PHASETRACE_DETAIL_PER_MODULE hosted_tracer {
public:
  static tracer& of_process() noexcept { return service_of_process(service::tracer, own); }

private:
  static tracing_thread& this_thread() noexcept { return current; }

  static inline thread_local tracing_thread current{};
  static inline tracer own{this_thread};
};

inline tracing_thread& this_tracing_thread() noexcept { return hosted_tracer::of_process().this_thread(); }

inline std::size_t current_value_limit() noexcept {
  return hosted_tracer::of_process().value_limit.load(std::memory_order_relaxed);
}

/// Sets one of a thread's flags to the end of its scope.
class raised_flag {
public:
  explicit raised_flag(bool& flag) noexcept : flag_{flag}, before_{std::exchange(flag, true)} {}
  ~raised_flag() { flag_ = before_; }
  raised_flag(const raised_flag&) = delete;
  raised_flag& operator=(const raised_flag&) = delete;

private:
  bool& flag_;
  bool before_;
};

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
