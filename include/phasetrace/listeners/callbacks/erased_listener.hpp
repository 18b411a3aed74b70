// Turning an object with on_* members into the plain functions that the bus calls.
//
// Those functions are compiled in the subscriber's file, so the listener's exceptions are caught even if the
// dispatcher was built without exceptions.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/listeners/callbacks/subscription.hpp>
#include <phasetrace/listeners/callbacks/views.hpp>
#include <phasetrace/runtime/bus/install.hpp>
#include <phasetrace/support/console.hpp>

#include <atomic>
#include <exception>
#include <new>
#include <type_traits>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// For each kind: its message type, and the member function of a listener object that receives the message.
template <listener_kind>
struct channel;

#define PHASETRACE_DETAIL_CHANNEL(kind, message_type)                                                        \
  template <>                                                                                                \
  struct channel<listener_kind::kind> {                                                                      \
    using message = message_type;                                                                            \
    template <class Listener>                                                                                \
    PHASETRACE_DETAIL_HOT static auto call(Listener& to, const message& sent)                                \
        -> decltype(static_cast<void>(to.on_##kind(sent))) {                                                 \
      static_cast<void>(to.on_##kind(sent));                                                                 \
    }                                                                                                        \
  }
PHASETRACE_DETAIL_CHANNEL(event, event);
PHASETRACE_DETAIL_CHANNEL(duration, duration_event);
PHASETRACE_DETAIL_CHANNEL(time_span, time_span_event);
PHASETRACE_DETAIL_CHANNEL(scalar, scalar_event);
PHASETRACE_DETAIL_CHANNEL(phase_begin, open_phase);
PHASETRACE_DETAIL_CHANNEL(phase_end, finished_phase);
PHASETRACE_DETAIL_CHANNEL(call, call_event);
PHASETRACE_DETAIL_CHANNEL(drop, drop_event);
PHASETRACE_DETAIL_CHANNEL(profiled_phase, experimental::profiled_phase_event);
PHASETRACE_DETAIL_CHANNEL(adoption, experimental::adoption_event);
PHASETRACE_DETAIL_CHANNEL(sample, experimental::sample_event);
PHASETRACE_DETAIL_CHANNEL(phase_pause, open_phase);
PHASETRACE_DETAIL_CHANNEL(phase_resume, open_phase);
#undef PHASETRACE_DETAIL_CHANNEL

/// A callback for one kind, as a listener object.
template <listener_kind Kind, class Callback>
struct callback_listener {
  Callback callback;
};

template <listener_kind Kind, class Listener>
PHASETRACE_DETAIL_HOT inline auto hand_over(Listener& to, const typename channel<Kind>::message& sent)
    -> decltype(channel<Kind>::call(to, sent)) {
  channel<Kind>::call(to, sent);
}

template <listener_kind Kind, class Callback>
void hand_over(callback_listener<Kind, Callback>& to, const typename channel<Kind>::message& sent) {
  static_assert(std::is_invocable_v<Callback&, decltype(sent)>,
                "this callback does not take that kind of message");
  static_cast<void>(to.callback(sent));
}

template <listener_kind Kind, class Listener, class = void>
inline constexpr bool takes = false;
template <listener_kind Kind, class Listener>
inline constexpr bool
    takes<Kind, Listener,
          decltype(hand_over<Kind>(std::declval<Listener&>(),
                                   std::declval<const typename channel<Kind>::message&>()))> = true;

/// A listener may be given as a pointer or smart pointer to it.
template <class Listener>
auto pointee(Listener& held, int /*preferred*/) noexcept -> decltype(*held) {
  return *held;
}
template <class Listener>
Listener& pointee(Listener& held, long /*otherwise*/) noexcept {
  return held;
}

template <class Timed>
Timed as_timed_event(const finished_phase& ended) noexcept {
  Timed timed;
  static_cast<event&>(timed) = static_cast<const event&>(ended);
  timed.from_phase = true;
  timed.subject = ended.subject;
  if constexpr (std::is_same_v<Timed, duration_event>) {
    timed.duration_ns = ended.duration_ns();
  } else {
    timed.start_ns = ended.start_ns();
    timed.end_ns = timed.start_ns + ended.clock.ns_between(ended.start_ticks, ended.end_ticks);
  }
  return timed;
}

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

template <class Held>
class erased_listener {
public:
  template <class Given>
  static subscription subscribe(Given&& given, const listener_options& options, bool is_callback) {
    const dispatch_table* bus = hosted_bus::install();
    auto* erased = bus != nullptr ? new (std::nothrow) erased_listener{std::forward<Given>(given)} : nullptr;
    if (erased == nullptr)
      return {};
    raw_listener spec{};
    spec.size = sizeof spec;
    spec.object = erased;
    spec.destroy = [](void* object) noexcept { delete static_cast<erased_listener*>(object); };
    spec.detect_exceptions = options.detect_exceptions;
    spec.is_callback = is_callback;
    spec.prefix = to_raw(options.prefix);
    spec.label = to_raw(options.label);
    connect(spec, every_kind{});
    if constexpr (takes<listener_kind::duration, target> || takes<listener_kind::time_span, target>)
      if (options.include_phases)
        spec.deliver[static_cast<std::size_t>(listener_kind::phase_end)] = deliver_phase_and_times;
    return subscription{bus->subscribe(&spec)};
  }

private:
  using target = std::remove_reference_t<decltype(pointee(std::declval<Held&>(), 0))>;
  using every_kind = std::make_index_sequence<static_cast<std::size_t>(listener_kind::phase_resume) + 1>;

  explicit erased_listener(Held held) : held_{std::move(held)} {}

  template <std::size_t... Kinds>
  static void connect(raw_listener& spec, std::index_sequence<Kinds...> /*kinds*/) noexcept {
    static_assert((takes<static_cast<listener_kind>(Kinds), target> || ...),
                  "a listener needs a public member such as on_event(const phasetrace::event&)");
    (connect<static_cast<listener_kind>(Kinds)>(spec), ...);
  }

  template <listener_kind Kind>
  static void connect([[maybe_unused]] raw_listener& spec) noexcept {
    if constexpr (takes<Kind, target>) {
      spec.deliver[static_cast<std::size_t>(Kind)] = deliver<Kind>;
      spec.declared_kinds |= bit_of(Kind);
    }
  }

  template <listener_kind Kind>
  static void deliver(void* object, const raw_message* sent) noexcept {
    using message = typename channel<Kind>::message;
    with_view<message>(*sent, [=](const message& shown) { call<Kind>(object, shown, from_raw(sent->name)); });
  }

  template <listener_kind Kind>
  static void call(void* object, const typename channel<Kind>::message& message,
                   [[maybe_unused]] std::string_view name) noexcept {
    auto& self = *static_cast<erased_listener*>(object);
#ifdef __cpp_exceptions
    try {
      hand_over<Kind>(pointee(self.held_, 0), message);
    } catch (const std::exception& thrown) {
      self.report(name, thrown.what());
    } catch (...) {
      self.report(name, "an unknown exception");
    }
#else
    hand_over<Kind>(pointee(self.held_, 0), message);
#endif
  }

  static void deliver_phase_and_times(void* object, const raw_message* sent) noexcept {
    with_view<finished_phase>(*sent, [=](const finished_phase& ended) { call_with_times(object, ended); });
  }

  static void call_with_times(void* object, const finished_phase& ended) noexcept {
    constexpr bool takes_ends = takes<listener_kind::phase_end, target>,
                   takes_durations = takes<listener_kind::duration, target>;
    // The listener may be unsubscribed during one of these calls, and the next call must then not start.
    const auto goes_on = [](bool was_called) {
      return !was_called || dispatcher_if_any()->is_callee_subscribed() != 0;
    };
    if constexpr (takes_ends)
      call<listener_kind::phase_end>(object, ended, ended.name);
    if constexpr (takes_durations)
      if (goes_on(takes_ends))
        call<listener_kind::duration>(object, as_timed_event<duration_event>(ended), ended.name);
    if constexpr (takes<listener_kind::time_span, target>)
      if (goes_on(takes_ends || takes_durations))
        call<listener_kind::time_span>(object, as_timed_event<time_span_event>(ended), ended.name);
  }

  PHASETRACE_DETAIL_COLD void report(std::string_view name, text_view what) noexcept {
    if (!reported_.exchange(true, std::memory_order_relaxed))
      warn({"a listener threw on \"", name, "\": ", what, "; its further exceptions are only counted"});
    count_drop(drop_reason::listener_threw);
  }

  Held held_;
  /// Relaxed: the exchange only chooses which thread prints the warning.
  std::atomic<bool> reported_{false};
};

template <listener_kind Kind, class Callback>
subscription subscribe_callback(Callback&& callback, const listener_options& options) {
  using wrapped = callback_listener<Kind, std::decay_t<Callback>>;
  return erased_listener<wrapped>::subscribe(wrapped{std::forward<Callback>(callback)}, options, true);
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE
}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
