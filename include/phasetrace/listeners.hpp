// Subscribing to the bus.
//
// A listener runs on the thread that records, so it may run on several threads at once. It may subscribe,
// unsubscribe or record from inside its callback. If a listener throws, the exception is counted as a drop, a
// warning is printed the first time, and the other listeners still run. Every function here may be called
// from any thread.
//
// A listener stays subscribed until the `subscription` that is returned is destroyed or reset, unless you
// call `detach` on that subscription.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/events.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/listeners/callbacks/call_event.hpp>
#include <phasetrace/listeners/callbacks/erased_listener.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/listeners/callbacks/subscription.hpp>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// Calls `callback` with each `event`.
template <class Callback>
subscription on_event(Callback&& callback, const listener_options& options = {}) {
  return detail::subscribe_callback<listener_kind::event>(std::forward<Callback>(callback), options);
}

/// Calls `callback` with each `duration_event`. By default, each finished phase is also delivered as a
/// duration.
template <class Callback>
subscription on_duration(Callback&& callback, const listener_options& options = {}) {
  return detail::subscribe_callback<listener_kind::duration>(std::forward<Callback>(callback), options);
}

/// Calls `callback` with each `time_span_event`. By default, each finished phase is also delivered as a time
/// span.
template <class Callback>
subscription on_time_span(Callback&& callback, const listener_options& options = {}) {
  return detail::subscribe_callback<listener_kind::time_span>(std::forward<Callback>(callback), options);
}

/// Calls `callback` with each `scalar_event`.
template <class Callback>
subscription on_scalar(Callback&& callback, const listener_options& options = {}) {
  return detail::subscribe_callback<listener_kind::scalar>(std::forward<Callback>(callback), options);
}

/// Calls `callback` with an `open_phase` when each phase begins.
template <class Callback>
subscription on_phase_begin(Callback&& callback, const listener_options& options = {}) {
  return detail::subscribe_callback<listener_kind::phase_begin>(std::forward<Callback>(callback), options);
}

/// Calls `callback` with each `finished_phase` that began after this subscription.
template <class Callback>
subscription on_phase_end(Callback&& callback, const listener_options& options = {}) {
  return detail::subscribe_callback<listener_kind::phase_end>(std::forward<Callback>(callback), options);
}

/// Calls `callback` with each `call_event`: a step of a traced call.
template <class Callback>
subscription on_call(Callback&& callback, const listener_options& options = {}) {
  return detail::subscribe_callback<listener_kind::call>(std::forward<Callback>(callback), options);
}

/// Calls `callback` with each `drop_event`: something that the bus had to leave out.
template <class Callback>
subscription on_drop(Callback&& callback, const listener_options& options = {}) {
  return detail::subscribe_callback<listener_kind::drop>(std::forward<Callback>(callback), options);
}

/// Subscribes an object, or a pointer or smart pointer to an object. The object receives each kind of message
/// for which it has a member function named like the functions above, such as `on_phase_end`.
///
/// All kinds start and stop together, so the object sees the end of exactly the phases that it saw begin. The
/// bus keeps a copy of the argument; with a raw pointer, the object must outlive the subscription.
/// `clear_listeners` does not remove it.
template <class Listener>
subscription subscribe(Listener&& listener, const listener_options& options = {}) {
  return detail::erased_listener<std::decay_t<Listener>>::subscribe(std::forward<Listener>(listener), options,
                                                                    false);
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

/// Removes every callback that an on_* function subscribed, even if its subscription was detached. It waits
/// for running callbacks as `subscription::reset` does. Sessions, and objects passed to `subscribe`, stay
/// subscribed.
inline void clear_listeners() noexcept {
  if (const detail::dispatch_table* bus = detail::dispatcher_if_any())
    bus->clear_callbacks();
}

struct listener_info {
  std::uint64_t id = 0;
  std::string label;
  std::string prefix;
};

/// The listeners that are subscribed to `kind` now, in the order in which they are called.
inline std::vector<listener_info> listeners(listener_kind kind) {
  struct search {
    listener_kind kind;
    std::vector<listener_info> found;
  } wanted{kind, {}};
  const auto visit = [](void* data, std::uint64_t id, const detail::raw_listener* spec) {
    auto& state = *static_cast<search*>(data);
    if ((spec->declared_kinds & detail::bit_of(state.kind)) != 0)
      state.found.push_back(
          {id, std::string{detail::from_raw(spec->label)}, std::string{detail::from_raw(spec->prefix)}});
  };
  if (const detail::dispatch_table* bus = detail::dispatcher_if_any())
    bus->list_listeners(visit, &wanted);
  return std::move(wanted.found);
}

/// How often the bus has dropped something for this reason, since the process began.
inline std::uint64_t drop_count(drop_reason reason) noexcept {
  const detail::dispatch_table* bus = detail::dispatcher_if_any();
  return bus != nullptr ? bus->drop_count(detail::to_raw(reason)) : 0;
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
