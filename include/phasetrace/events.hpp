// Recording events, durations, time spans and scalars on the bus.
//
// Each function calls the listeners before it returns, on the calling thread, in their order of subscription.
// Any thread may call these functions. A message from a signal handler that has interrupted the library is
// dropped. Text needs to stay valid only during the call.
//
// With nobody listening, a call costs two loads and a branch, but its arguments are still evaluated. Check
// `is_listening` before you compute expensive arguments.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/publish.hpp>
#include <phasetrace/listeners/callbacks/messages.hpp>

#include <cstdint>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

/// Seconds or a std::chrono duration, in nanoseconds. -1 if it is negative, not finite or over 292 years.
template <class Time>
constexpr std::int64_t to_nanoseconds(const Time& time) noexcept {
  long double exact = 0;
  if constexpr (std::is_arithmetic_v<Time>)
    exact = static_cast<long double>(time) * 1e9L;
  else
    exact = static_cast<long double>(time.count()) * (1e9L * Time::period::num / Time::period::den);
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and <cmath> is too heavy.
  return exact >= 0 && exact < 9.2e18L ? static_cast<std::int64_t>(exact + 0.5L) : -1;
}

struct span_ends {
  std::int64_t start_ns, end_ns;
};

template <class Start, class End>
void set_span(span_ends& span, const Start& start, const End& end, const dispatch_table& bus) noexcept {
  if constexpr (std::is_arithmetic_v<Start>) {
    static_assert(std::is_arithmetic_v<End>,
                  "give both ends of a time span in seconds, or both as time points");
    span.start_ns = to_nanoseconds(start);
    span.end_ns = to_nanoseconds(end);
  } else {
    using clock = typename Start::clock;
    static_assert(std::is_same_v<clock, typename End::clock>, "both ends of a time span come from one clock");
    span.start_ns = to_nanoseconds(start.time_since_epoch());
    span.end_ns = to_nanoseconds(end.time_since_epoch());
    if (clock::is_steady && span.start_ns >= 0 && span.end_ns >= 0) {
      const std::int64_t to_wall = bus.wall_ns() - to_nanoseconds(clock::now().time_since_epoch());
      if (os::add_overflows(span.start_ns, to_wall, span.start_ns) ||
          os::add_overflows(span.end_ns, to_wall, span.end_ns))
        span.end_ns = -1;
    }
  }
}

} // namespace detail

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Whether any listener is subscribed to this kind of message. Listeners' prefix filters are ignored.
PHASETRACE_DETAIL_HOT inline bool is_listening(listener_kind kind) noexcept {
  return PHASETRACE_DETAIL_ENABLED && detail::listening(detail::bit_of(kind));
}

/// Whether there is any listener at all.
PHASETRACE_DETAIL_HOT inline bool is_listening() noexcept {
  return PHASETRACE_DETAIL_ENABLED && detail::listening(~0U);
}

/// Records that something happened.
inline void record_event(text_view name, attribute_list attributes = {}) noexcept {
  if (!is_listening(listener_kind::event))
    return;
  detail::raw_message message = detail::head_of<detail::raw_message>(name, attributes);
  detail::publish(listener_kind::event, message);
}

/// Records that something took `time`, in seconds or as a std::chrono duration. A negative or non-finite time
/// is dropped.
template <class Time>
void record_duration(text_view name, const Time& time, attribute_list attributes = {}) noexcept {
  if (!is_listening(listener_kind::duration))
    return;
  const std::int64_t ns = detail::to_nanoseconds(time);
  if (ns < 0)
    detail::count_drop(drop_reason::invalid_time);
  else
    detail::publish_reading(listener_kind::duration, name, ns, attributes);
}

/// Records that something lasted from `start` to `end`. Give both as seconds since the Unix epoch, or as time
/// points of the system clock or a steady clock. Time spans may overlap. A reversed, negative or non-finite
/// time span is dropped.
template <class Start, class End>
void record_time_span(text_view name, const Start& start, const End& end,
                      attribute_list attributes = {}) noexcept {
  if (!is_listening(listener_kind::time_span))
    return;
  detail::span_ends span{};
  detail::set_span(span, start, end, *detail::dispatcher_if_linked());
  if (span.start_ns < 0 || span.end_ns < span.start_ns)
    detail::count_drop(drop_reason::invalid_time);
  else
    detail::publish_reading(listener_kind::time_span, name, span.end_ns - span.start_ns, attributes,
                            span.start_ns);
}

/// Records a measured value: an integer or a double.
inline void record_scalar(text_view name, number value, attribute_list attributes = {}) noexcept {
  if (is_listening(listener_kind::scalar))
    detail::publish_reading(listener_kind::scalar, name, value, attributes);
}

/// Records a remark for whoever reads the report, such as what is not instrumented. Equal notes are shown
/// once.
inline void record_note(text_view text) noexcept { record_event(note_event_name, {{"text", text}}); }

} // namespace PHASETRACE_DETAIL_SWITCH_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
