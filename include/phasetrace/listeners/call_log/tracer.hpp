// The tracer's settings and each thread's depth, of which a process has one set however many modules trace.
#pragma once

#include <phasetrace/abi/services.hpp>
#include <phasetrace/listeners/call_log/categories.hpp>
#include <phasetrace/platform/thread_variable.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The characters of a value that the log shows, until `set_trace_value_limit` changes that.
inline constexpr std::size_t default_trace_value_limit = 320;

/// As a limit of depth or of characters: none.
inline constexpr std::size_t no_trace_limit = SIZE_MAX;

namespace detail {

using kept_list = phasetrace_abi_kept_list;
using trace_position = phasetrace_abi_trace_position;
using tracing_thread = phasetrace_abi_tracing_thread;
/// A call that races with a change of its settings may follow either value.
using tracer = phasetrace_abi_tracer;

/// Every module that traces holds a copy of this, and the first to be used serves them all. Nothing here has
/// a constructor to run or a destructor, so it works from before `main` until the process is gone.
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

/// Equal texts share a copy, so switching back and forth takes no more memory. Null if there is none.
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

/// Raises one of a thread's marks to the end of its scope. The mark is a place on the stack and not a flag,
/// so that a `longjmp` past the scope does not leave it raised for good.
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
    os::compiler_fence(); // Or the compiler may take it for a constant.
    return PHASETRACE_DETAIL_CALLER_STACK();
  }

  std::uintptr_t& mark_;
  std::uintptr_t before_;
};

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
