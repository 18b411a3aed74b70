// The messages that listeners receive for phases.
#pragma once

#include <phasetrace/listeners/callbacks/messages.hpp>
#include <phasetrace/runtime/bus/tick_clock.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// A phase that has begun. The object stays valid on the phase's thread until the phase ends or its task is
/// suspended.
struct open_phase : event {
  /// The phase's own subject, or else the subject of the nearest enclosing phase that has a subject.
  std::string_view subject;
  /// The size of its own subject; negative if none was given.
  std::int64_t size = -1;
  /// The phase that this phase is filed under, or null for a root. If `adopted`, the parent began on another
  /// thread.
  const open_phase* parent = nullptr;
  /// Unique in the process, and the same at the beginning and the end.
  std::uint64_t id = 0;
  /// 1 for a root.
  std::uint32_t depth = 0;
  /// Equal for equal names, and never 0: a cheaper key than the text.
  std::uint32_t name_id = 0;
  /// Whether it began directly inside an `adopted_context`.
  bool adopted = false;

  /// Raw clock readings cost a listener nothing; the functions below convert them.
  std::uint64_t start_ticks = 0;
  detail::tick_clock clock;
  /// The time for which the phase's task was suspended. `elapsed_ns` and `duration_ns` exclude it.
  std::uint64_t paused_ticks = 0;

  /// Nanoseconds since the Unix epoch.
  std::int64_t start_ns() const noexcept { return clock.wall_ns_at(start_ticks); }
  std::int64_t elapsed_ns() const noexcept {
    return clock.ns_between(start_ticks + paused_ticks, clock.now());
  }
};

/// A phase that has ended, with the attributes and metrics that were added to it.
struct finished_phase : open_phase {
  std::uint64_t end_ticks = 0;
  /// Whether an exception ended it. Always false unless a listener asked: see `listener_options`.
  bool by_exception = false;

  std::int64_t duration_ns() const noexcept {
    return clock.ns_between(start_ticks + paused_ticks, end_ticks);
  }
  double seconds() const noexcept { return static_cast<double>(duration_ns()) / 1e9; }
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
