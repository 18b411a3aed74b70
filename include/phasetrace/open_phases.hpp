// Asking which phases the calling thread is in.
//
// Phases are tracked only while something listens to them. If your program has no session or listener, keep
// the result of `track_phases()` alive. The phases of an adopted context count as the thread's outer phases.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/link.hpp>
#include <phasetrace/listeners.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/support/console.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The innermost open phase, or null if there is none. The result is valid until that phase ends. Follow
/// `parent` for the outer phases. The attributes are those added so far, so call this function again to see
/// later attributes.
inline const open_phase* current_phase() noexcept { return detail::view_of_current_phase(); }

/// How many phases are open.
inline std::size_t current_depth() noexcept {
  const detail::dispatch_table* bus = detail::dispatcher_if_any();
  const detail::raw_phase* innermost = bus != nullptr ? bus->current_phase() : nullptr;
  return innermost != nullptr ? innermost->depth : 0;
}

struct open_phase_copy {
  std::string name;
  std::string subject;
  std::int64_t elapsed_ns = 0;
};

/// Copies of the open phases, outermost first.
inline std::vector<open_phase_copy> open_phases() {
  std::vector<open_phase_copy> found(current_depth());
  for (const open_phase* each = current_phase(); each != nullptr; each = each->parent)
    found[each->depth - 1] = {std::string{each->name}, std::string{each->subject}, each->elapsed_ns()};
  return found;
}

/// Prints the open phases, innermost first, and nothing if there are none. Signal-safe, for a compiler's own
/// crash handler; give an alternate stack 8 KB more than MINSIGSTKSZ for it. Subjects are not demangled,
/// since that allocates.
///
///     phasetrace: 41.203 s in GVN on _Z3foov
///     phasetrace: 41.950 s in compile on a.cpp
inline void print_open_phases(int descriptor = detail::os::standard_error) noexcept {
  // Not current_phase(): a module's first use of the bus takes the loader's lock.
  const detail::dispatch_table* bus = detail::dispatcher_if_linked();
  detail::console_writer out{descriptor};
  for (const detail::raw_phase* each = bus != nullptr ? bus->current_phase() : nullptr; each != nullptr;
       each = each->parent) {
    const detail::tick_clock clock{bus->clock};
    const auto milliseconds =
        static_cast<std::uint64_t>(clock.ns_between(each->start_ticks, clock.now()) / 1'000'000);
    out.put({"phasetrace: ", detail::decimal(milliseconds / 1000), ".",
             detail::decimal(milliseconds % 1000, 3), " s in "});
    out.put_escaped({detail::from_raw(each->head.name), each->subject.size == 0 ? "" : " on ",
                     detail::from_raw(each->subject)});
    out.put({"\n"});
  }
}

namespace detail {

struct phase_tracker {
  void on_phase_begin(const open_phase& /*begun*/) const noexcept {}
};

#ifndef PHASETRACE_DISABLE
/// Links the module to the bus when the module loads. `print_open_phases` cannot do that safely, and a crash
/// handler may be the module's only use of the bus.
PHASETRACE_DETAIL_AT_LOAD(1, link_for_crash_handlers) { linked_state(); }
#endif

} // namespace detail

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// Keeps phases tracked while the result lives, without recording them.
inline subscription track_phases() {
  listener_options options;
  options.label = "track_phases";
  return subscribe(detail::phase_tracker{}, options);
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
