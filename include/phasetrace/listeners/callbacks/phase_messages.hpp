// What a phase's listeners are given.
#pragma once

#include <phasetrace/listeners/callbacks/messages.hpp>
#include <phasetrace/runtime/bus/tick_clock.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// A phase that has begun. It stays valid on its thread until it ends, or its task is suspended.
struct open_phase : event {
  /// Its own subject, or else the nearest enclosing one.
  std::string_view subject;
  /// The size of its own subject; negative if none was given.
  std::int64_t size = -1;
  /// The phase that it is filed under, which is another thread's if `adopted`. Null for a root.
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
  /// While its task was suspended. Its elapsed time and its duration leave that out.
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
