// The tracer's settings, and each thread's depth. A process has one copy of them, however many modules trace.
#pragma once

#include <phasetrace/abi/services.hpp>
#include <phasetrace/listeners/call_log/categories.hpp>
#include <phasetrace/platform/thread_variable.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The number of characters of a value that the log shows, until `set_trace_value_limit` changes it.
inline constexpr std::size_t default_trace_value_limit = 320;

/// Pass this as a limit on depth or on characters to mean no limit.
inline constexpr std::size_t no_trace_limit = SIZE_MAX;

namespace detail {

using kept_list = phasetrace_abi_kept_list;
using trace_position = phasetrace_abi_trace_position;
using tracing_thread = phasetrace_abi_tracing_thread;
/// The settings are written with release stores and read with acquire loads, which publishes the text that
/// `rules` points to. A call that races with a change may use either the old or the new setting.
using tracer = phasetrace_abi_tracer;

/// Every module that traces has a copy of this class, and the first copy to be used serves all modules. No
/// static member needs a constructor or a destructor to run, so tracing works from before `main` until the
/// process ends.
class PHASETRACE_DETAIL_PER_MODULE hosted_tracer {
public:
  PHASETRACE_DETAIL_OUT_OF_LINE static tracer& of_process() noexcept {
    return service_of_process(service::tracer, own);
  }

private:
  static tracing_thread* this_thread() noexcept { return &os::of_this_thread(current); }

  PHASETRACE_DETAIL_THREAD_VARIABLE(tracing)
  static inline tracing_thread current{sizeof(tracing_thread), {}, 0, 0};
  static inline tracer own{sizeof(tracer), this_thread, no_trace_limit, default_trace_value_limit,
                           nullptr,        nullptr};
};

inline tracing_thread& this_tracing_thread() noexcept { return *hosted_tracer::of_process().this_thread(); }
inline std::size_t current_value_limit() noexcept {
  return os::load(hosted_tracer::of_process().value_limit);
}

inline bool chooses(const tracer& state, std::string_view site_categories) noexcept {
  const kept_list* current = os::load(state.rules);
  return current == nullptr || rules_choose(from_raw(current->text), site_categories);
}

/// Returns a copy of `text` that is never freed, or null when there is no memory. Equal texts share a copy,
/// so switching between settings takes no more memory. The copies form a lock-free list: the compare-and-swap
/// that pushes a copy pairs with the acquire load of `kept`. A race costs a duplicate copy.
inline const kept_list* keep(tracer& state, std::string_view text) noexcept {
  const kept_list* first = os::load(state.kept);
  for (const kept_list* each = first; each != nullptr; each = each->next)
    if (from_raw(each->text) == text)
      return each;
  const os::undisturbed host;
  auto* added = static_cast<kept_list*>(os::allocate(sizeof(kept_list) + text.size()));
  if (added == nullptr)
    return nullptr;
  char* copy = reinterpret_cast<char*>(added + 1);
  *added = {sizeof(kept_list), first, {copy, text.copy(copy, text.size())}};
  while ((first = os::claim<const kept_list*>(state.kept, added, added->next)) != added)
    added->next = first;
  return added;
}

/// A re-entrancy guard that sets one of a thread's marks until the end of its scope. The mark is a stack
/// address and not a flag. So after a `longjmp` past the scope, `is_up` finds that the stack is no longer
/// deeper than the mark, and clears it.
class raised_mark {
public:
  PHASETRACE_DETAIL_HOT explicit raised_mark(std::uintptr_t& mark) noexcept
      : mark_{mark}, before_{std::exchange(mark, place_below_caller())} {}
  ~raised_mark() { mark_ = before_; }
  raised_mark(const raised_mark&) = delete;
  raised_mark& operator=(const raised_mark&) = delete;

  /// Whether the caller is inside such a scope.
  PHASETRACE_DETAIL_HOT static bool is_up(std::uintptr_t& mark) noexcept {
    if (mark != 0 && place_below_caller() >= mark)
      mark = 0;
    return mark != 0;
  }

private:
  PHASETRACE_DETAIL_OUT_OF_LINE static std::uintptr_t place_below_caller() noexcept {
    os::compiler_fence(); // Stops the compiler from treating the result as a constant.
    return PHASETRACE_DETAIL_CALLER_STACK();
  }

  std::uintptr_t& mark_;
  std::uintptr_t before_;
};

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
