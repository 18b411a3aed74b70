// The handle that keeps a listener subscribed, and the options that it was subscribed with.
#pragma once

#include <phasetrace/abi/link.hpp>

#include <cstdint>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// Text in the options is copied by the subscription.
struct listener_options {
  listener_options() noexcept = default;
  /// Only a prefix: `on_event(callback, "cache/")`.
  template <class Text, std::enable_if_t<detail::is_text<Text>, int> = 0>
  listener_options(const Text& name_prefix) noexcept : prefix{text_view{name_prefix}} {}

  /// Deliver only messages whose name starts with this.
  std::string_view prefix;
  /// The name that `listeners()` reports for this listener.
  std::string_view label;
  /// Whether a listener for durations or time spans also receives finished phases. Like any listener for
  /// phases, this makes the program time its phases.
  bool include_phases = true;
  /// Fill in `finished_phase::by_exception`. Every phase then costs two more calls into the C++ runtime.
  bool detect_exceptions = false;
};

/// Unsubscribes its listener when it is destroyed. Movable; one thread uses it at a time.
class [[nodiscard]] subscription {
public:
  subscription() noexcept = default;
  /// Takes ownership of the listener with this id, such as a listener that was detached.
  explicit subscription(std::uint64_t listener_id) noexcept : id_{listener_id} {}
  subscription(subscription&& other) noexcept : id_{std::exchange(other.id_, 0)} {}
  subscription& operator=(subscription&& other) noexcept {
    const subscription replaced{std::exchange(id_, std::exchange(other.id_, 0))};
    return *this;
  }
  ~subscription() { reset(); }

  /// Unsubscribes the listener.
  ///
  /// Outside any callback, this function waits until the listener is not running on any thread, and then
  /// destroys it. So do not hold a lock that the listener takes. Inside a callback, it does not wait: no new
  /// call of the listener starts, and if the listener is still running, a later change of subscriptions
  /// destroys it.
  void reset() noexcept {
    const std::uint64_t id = std::exchange(id_, 0);
    if (const detail::dispatch_table* bus = id != 0 ? detail::dispatcher_if_any() : nullptr)
      bus->unsubscribe(id, INT64_MAX);
  }

  /// Leaves the listener subscribed for the rest of the process. `clear_listeners` can still remove a
  /// callback.
  void detach() noexcept { id_ = 0; }

  /// The id that `listeners()` reports. 0 if this subscription holds no listener.
  std::uint64_t id() const noexcept { return id_; }
  explicit operator bool() const noexcept { return id_ != 0; }

private:
  std::uint64_t id_ = 0;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
