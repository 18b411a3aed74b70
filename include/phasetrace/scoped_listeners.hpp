// Two ready-made listeners for a compiler's own code and tests. Each listens to every thread for as long as
// it lives, and may be read from any thread.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/listeners.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// A copy of a message, with its own text.
struct captured_event {
  using value_copy = std::variant<std::string, std::int64_t, double, bool>;

  /// `event`, `duration`, `time_span`, `scalar` or `phase_end`.
  listener_kind kind = listener_kind::event;
  std::string name;
  std::vector<std::pair<std::string, value_copy>> attributes;
  /// Only for a phase.
  std::string subject;
  /// Only for a duration, a time span or a phase.
  std::int64_t duration_ns = 0;
  /// Only for a scalar.
  number value;
  /// Only for a phase: the size of its own subject, or -1; its depth, where 1 is outermost; and the name of
  /// the enclosing phase.
  std::int64_t size = -1;
  std::uint32_t depth = 0;
  std::string parent{};
};

namespace detail {

class capturing_listener {
public:
  void on_event(const event& sent) { keep(copy(listener_kind::event, sent)); }
  void on_duration(const duration_event& sent) {
    keep(copy(listener_kind::duration, sent, sent.duration_ns));
  }
  void on_time_span(const time_span_event& sent) {
    keep(copy(listener_kind::time_span, sent, sent.end_ns - sent.start_ns));
  }
  void on_scalar(const scalar_event& sent) {
    captured_event kept = copy(listener_kind::scalar, sent);
    kept.value = sent.value;
    keep(std::move(kept));
  }
  void on_phase_end(const finished_phase& sent) {
    captured_event kept = copy(listener_kind::phase_end, sent, sent.duration_ns());
    kept.subject = sent.subject;
    kept.size = sent.size;
    kept.depth = sent.depth;
    kept.parent = sent.parent != nullptr ? sent.parent->name : "";
    keep(std::move(kept));
  }

  template <class Use>
  auto with_events(Use use) {
    const std::lock_guard<std::mutex> guard{mutex_};
    return use(events_);
  }

private:
  static captured_event::value_copy copy(const attribute_value& value) {
    switch (value.type()) {
    case value_type::integer: return value.as_integer();
    case value_type::real: return value.as_double();
    case value_type::boolean: return value.as_bool();
    case value_type::text: break;
    }
    return std::string{value.as_text()};
  }

  static captured_event copy(listener_kind kind, const event& sent, std::int64_t duration_ns = 0) {
    captured_event kept{kind, std::string{sent.name}, {}, {}, duration_ns, {}};
    for (const attribute& each : sent.attributes)
      kept.attributes.emplace_back(each.key, copy(each.value));
    return kept;
  }

  void keep(captured_event kept) {
    const std::lock_guard<std::mutex> guard{mutex_};
    events_.push_back(std::move(kept));
  }

  std::mutex mutex_;
  std::vector<captured_event> events_;
};

struct timing_listener {
  explicit timing_listener(std::string_view phase_name) : name{phase_name} {}

  void on_phase_end(const finished_phase& ended) noexcept {
    if (ended.name != name)
      return;
    count.fetch_add(1, std::memory_order_relaxed);
    if (!is_inside_timed_namesake(ended))
      total_ns.fetch_add(ended.duration_ns(), std::memory_order_relaxed);
  }

  bool is_inside_timed_namesake(const open_phase& inner) const noexcept {
    for (const open_phase* outer = inner.parent; outer != nullptr; outer = outer->parent)
      if (outer->name_id == inner.name_id && outer->thread->serial == inner.thread->serial &&
          outer->start_ticks >= since_ticks.load(std::memory_order_relaxed))
        return true;
    return false;
  }

  const std::string name;
  /// Phases that began before `since_ticks` are not timed.
  ///
  /// The listener accesses all three members with relaxed ordering, because they guard no other data. While
  /// phases are still ending, a reader may see a phase in `count` but not yet in `total_ns`.
  std::atomic<std::uint64_t> since_ticks{0};
  std::atomic<std::uint64_t> count{0};
  std::atomic<std::int64_t> total_ns{0};
};

} // namespace detail

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// Keeps a copy of every event, duration, time span, scalar and finished phase.
///
///     phasetrace::event_capture seen;
///     compile(input);
///     assert(seen.count("compile") == 1);
class event_capture {
public:
  /// Only names that start with `prefix` are kept.
  explicit event_capture(text_view prefix = {}) {
    listener_options options{prefix};
    options.label = "event_capture";
    options.include_phases = false;
    subscription_ = subscribe(listener_, options);
  }

  /// In the order that they arrived.
  std::vector<captured_event> events() const {
    return listener_->with_events([](const std::vector<captured_event>& all) { return all; });
  }

  /// The number of captured messages and phases with exactly this name.
  std::size_t count(text_view name) const {
    return listener_->with_events([name](const std::vector<captured_event>& all) {
      return static_cast<std::size_t>(std::count_if(
          all.begin(), all.end(), [name](const captured_event& each) { return each.name == name; }));
    });
  }

  void clear() {
    listener_->with_events([](std::vector<captured_event>& all) { all.clear(); });
  }

private:
  // Shared with the bus, because other threads may still be calling the listener if this object is destroyed
  // inside a callback.
  std::shared_ptr<detail::capturing_listener> listener_ = std::make_shared<detail::capturing_listener>();
  subscription subscription_;
};

/// Counts and times the phases of one name that begin and end while it lives. As in reports, the count
/// includes recursive entries and the time does not.
class phase_timer {
public:
  explicit phase_timer(text_view name) : listener_{std::make_shared<detail::timing_listener>(name)} {
    listener_options options{name};
    options.label = "phase_timer";
    subscription_ = subscribe(listener_, options);
    if (subscription_)
      listener_->since_ticks = detail::tick_clock{detail::dispatcher_if_any()->clock}.now();
  }

  std::uint64_t count() const noexcept { return listener_->count; }
  std::int64_t total_ns() const noexcept { return listener_->total_ns; }
  double seconds() const noexcept { return static_cast<double>(total_ns()) / 1e9; }

private:
  std::shared_ptr<detail::timing_listener> listener_;
  subscription subscription_;
};

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
