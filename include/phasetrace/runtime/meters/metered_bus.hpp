// Counting the work of a thread's phases, in basic blocks or in instructions, without the library's own work.
//
// A metered bus is a dispatch table that wraps the process's bus. Each wrapper saves the thread's count,
// calls the real function, and restores the count, so nothing that the bus and its listeners do is counted.
// If the call changes the innermost phase, the wrapper first adds the count to that phase, as
// PHASETRACE_COUNT would. So recorders, tasks and `set_subject` need no code for these measures.
#pragma once

#include <phasetrace/runtime/bus/install.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// `Counter::get()` and `Counter::set(count)` read and write the calling thread's count, and
/// `Counter::metric` is the metric's name. If `Counter::is_cheap` is false, only the calls that change the
/// innermost phase are wrapped.
template <class Counter>
class PHASETRACE_DETAIL_PER_MODULE metered_bus {
public:
  /// Call once, while the module loads.
  PHASETRACE_DETAIL_COLD static void install() noexcept {
    inner = hosted_bus::install();
    if (inner == nullptr)
      return;
    table = *inner;
    table.size = sizeof table;
    wrap<true, &dispatch_table::begin_bare, &dispatch_table::begin_at_site, &dispatch_table::begin_named,
         &dispatch_table::end, &dispatch_table::adopt_context, &dispatch_table::enter_task,
         &dispatch_table::leave_task>();
    if constexpr (Counter::is_cheap)
      wrap<false, &dispatch_table::publish, &dispatch_table::drop, &dispatch_table::annotate,
           &dispatch_table::count, &dispatch_table::count_named, &dispatch_table::refile,
           &dispatch_table::capture_context, &dispatch_table::release_context, &dispatch_table::begin_span,
           &dispatch_table::end_span, &dispatch_table::subscribe, &dispatch_table::unsubscribe,
           &dispatch_table::clear_callbacks>();
    os::store(state_so_far().bus, &table);
    hosted_bus::install(); // Updates the state's copies of the hot function pointers.
    os::at_exit_with_status([](int, void*) { flush(); });
  }

  /// Records the calling thread's remaining count. Call it when the thread or the process ends.
  PHASETRACE_DETAIL_UNCOUNTED static void flush() noexcept {
    if (inner != nullptr && listening(phase_bits))
      const pause paused{true, PHASETRACE_DETAIL_CALLER_STACK()};
  }

private:
  class pause {
  public:
    PHASETRACE_DETAIL_UNCOUNTED pause(bool changes_phase, std::uintptr_t here) noexcept
        : kept_{Counter::get()} {
      if (here < entered_at) {
        outer_entry_ = entered_at; // A nested call, from a listener.
        return;
      }
      entered_at = here;
      if (!changes_phase)
        return;
      if (kept_ != 0)
        inner->count(to_raw(Counter::metric), static_cast<std::int64_t>(kept_));
      kept_ = 0;
    }
    PHASETRACE_DETAIL_UNCOUNTED ~pause() {
      entered_at = outer_entry_;
      Counter::set(kept_);
    }
    pause(const pause&) = delete;
    pause& operator=(const pause&) = delete;

  private:
    std::uint64_t kept_;
    std::uintptr_t outer_entry_ = 0;
  };

  template <bool ChangesPhase, auto Entry, class Result, class... Arguments>
  PHASETRACE_DETAIL_UNCOUNTED static Result call(Arguments... arguments) noexcept {
    const pause paused{ChangesPhase, PHASETRACE_DETAIL_CALLER_STACK()};
    return (inner->*Entry)(arguments...);
  }

  template <bool ChangesPhase, auto Entry, class Result, class... Arguments>
  static void wrap_one(Result (*&entry)(Arguments...) noexcept) noexcept {
    entry = call<ChangesPhase, Entry, Result, Arguments...>;
  }

  template <bool ChangesPhase, auto... Entries>
  static void wrap() noexcept {
    (wrap_one<ChangesPhase, Entries>(table.*Entries), ...);
  }

  static inline const dispatch_table* inner = nullptr;
  static inline dispatch_table table{};
  /// The stack pointer at which the thread entered the bus, or 0. A flag would stay set after a `longjmp`,
  /// but a stale address is detected by the next call that is not deeper.
  static inline thread_local std::uintptr_t entered_at = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
