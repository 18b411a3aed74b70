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
  /// What `listeners()` calls it.
  std::string_view label;
  /// Whether a duration or time-span listener is also given finished phases. That turns phases on.
  bool include_phases = true;
  /// Fill in `finished_phase::by_exception`. Every phase then costs two more calls into the C++ runtime.
  bool detect_exceptions = false;
};

/// Unsubscribes its listener when it is destroyed. Movable; one thread uses it at a time.
class [[nodiscard]] subscription {
public:
  subscription() noexcept = default;
  /// Takes charge of the listener with this id, such as one that was detached.
  explicit subscription(std::uint64_t listener_id) noexcept : id_{listener_id} {}
  subscription(subscription&& other) noexcept : id_{std::exchange(other.id_, 0)} {}
  subscription& operator=(subscription&& other) noexcept {
    const subscription replaced{std::exchange(id_, std::exchange(other.id_, 0))};
    return *this;
  }
  ~subscription() { reset(); }

  /// Unsubscribes. Called outside any callback, it returns once the listener is not running on any thread,
  /// and has been destroyed; so do not hold a lock that the listener takes. Called inside a callback it does
  /// not wait: no new call starts, and a running listener is destroyed by a later change of subscriptions.
  void reset() noexcept {
    const std::uint64_t id = std::exchange(id_, 0);
    if (const detail::dispatch_table* bus = id != 0 ? detail::dispatcher_if_any() : nullptr)
      bus->unsubscribe(id, INT64_MAX);
  }

  /// Keeps the listener for good, or until `clear_listeners`.
  void detach() noexcept { id_ = 0; }

  /// As in `listeners()`. 0 if it holds none.
  std::uint64_t id() const noexcept { return id_; }
  explicit operator bool() const noexcept { return id_ != 0; }

private:
  std::uint64_t id_ = 0;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
