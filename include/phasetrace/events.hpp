// Recording events, durations, time spans and scalars on the bus.
//
// Each call delivers at once, on the calling thread, to the listeners in their order of subscription. Any
// thread may call; a signal handler may not. Text is borrowed for the call. With nobody listening a call
// costs two loads and a branch, besides its arguments: guard dear ones with `is_listening`.
#pragma once

#include <phasetrace/abi/link.hpp>

#include <cstdint>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The event that `record_note` sends, with the attribute `text`.
inline constexpr std::string_view note_event_name = "phasetrace/note";

namespace detail {

/// Seconds or a std::chrono duration, in nanoseconds. -1 if it is negative, not finite or over 292 years.
template <class Time>
constexpr std::int64_t to_nanoseconds(const Time& time) noexcept {
  long double exact = 0;
  if constexpr (std::is_arithmetic_v<Time>)
    exact = static_cast<long double>(time) * 1e9L;
  else
    exact = static_cast<long double>(time.count()) * (1e9L * Time::period::num / Time::period::den);
  return exact >= 0 && exact < 9.2e18L ? static_cast<std::int64_t>(exact + 0.5L) : -1;
}

template <class Start, class End>
void set_span(time_span_event& span, const Start& start, const End& end, const dispatch_table& bus) noexcept {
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
      if (__builtin_add_overflow(span.start_ns, to_wall, &span.start_ns) ||
          __builtin_add_overflow(span.end_ns, to_wall, &span.end_ns))
        span.end_ns = -1;
    }
  }
}

template <class Message>
Message make_message(std::string_view name, attribute_list attributes) noexcept {
  Message message;
  message.name = name;
  message.attributes = attributes;
  return message;
}

} // namespace detail

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Whether a message of this kind would reach any listener, name filters aside.
PHASETRACE_DETAIL_HOT inline bool is_listening(listener_kind kind) noexcept {
  return PHASETRACE_DETAIL_ENABLED && detail::listening(detail::bit_of(kind));
}

/// Whether there is any listener at all.
PHASETRACE_DETAIL_HOT inline bool is_listening() noexcept {
  return PHASETRACE_DETAIL_ENABLED && detail::listening(~0U);
}

/// Something happened.
inline void record_event(text_view name, attribute_list attributes = {}) noexcept {
  if (!is_listening(listener_kind::event))
    return;
  auto message = detail::make_message<event>(name, attributes);
  detail::dispatcher_if_linked()->publish(listener_kind::event, message);
}

/// Something took `time`: seconds, or a std::chrono duration. A negative or non-finite time is dropped.
template <class Time>
void record_duration(text_view name, const Time& time, attribute_list attributes = {}) noexcept {
  if (!is_listening(listener_kind::duration))
    return;
  const detail::dispatch_table& bus = *detail::dispatcher_if_linked();
  auto message = detail::make_message<duration_event>(name, attributes);
  message.duration_ns = detail::to_nanoseconds(time);
  if (message.duration_ns < 0)
    bus.drop(drop_reason::invalid_time);
  else
    bus.publish(listener_kind::duration, message);
}

/// Something lasted from `start` to `end`: seconds since the Unix epoch, or time points of the system clock
/// or a steady clock. Spans may overlap. A reversed, negative or non-finite span is dropped.
template <class Start, class End>
void record_time_span(text_view name, const Start& start, const End& end,
                      attribute_list attributes = {}) noexcept {
  if (!is_listening(listener_kind::time_span))
    return;
  const detail::dispatch_table& bus = *detail::dispatcher_if_linked();
  auto message = detail::make_message<time_span_event>(name, attributes);
  detail::set_span(message, start, end, bus);
  if (message.start_ns < 0 || message.end_ns < message.start_ns)
    bus.drop(drop_reason::invalid_time);
  else
    bus.publish(listener_kind::time_span, message);
}

/// Something measured `value`: an integer or a double.
inline void record_scalar(text_view name, number value, attribute_list attributes = {}) noexcept {
  if (!is_listening(listener_kind::scalar))
    return;
  auto message = detail::make_message<scalar_event>(name, attributes);
  message.value = value;
  detail::dispatcher_if_linked()->publish(listener_kind::scalar, message);
}

/// A remark for whoever reads the report, such as what is not instrumented. Equal notes are shown once.
inline void record_note(text_view text) noexcept { record_event(note_event_name, {{"text", text}}); }

} // namespace PHASETRACE_DETAIL_SWITCH_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
