// What the record_* functions send to listeners. A message and its text are valid only during the callback.
#pragma once

#include <phasetrace/support/attribute.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The kinds of message that a listener can ask for.
enum class listener_kind : std::uint8_t {
  event,
  duration,
  time_span,
  scalar,
  phase_begin,
  phase_end,
  call,
  drop,
  // The rest are for profilers, and their messages are in `phasetrace::experimental`.
  profiled_phase,
  adoption,
  sample
};

/// The thread that a message comes from.
struct thread_info {
  /// The system's number for it, as `top` and debuggers show.
  std::uint32_t id = 0;
  /// Small, and unique among live threads: a listener can keep per-thread data in an array, with no lock.
  std::uint32_t index = 0;
  /// Changes when another thread inherits the index, and in a forked child. Never 0.
  std::uint64_t serial = 0;

  /// A shortcut to a listener's data for this thread, which any listener may overwrite from its callback.
  /// `owner` is a random number of the listener's choosing, and becomes 0 when the serial changes.
  struct shortcut_slot {
    std::uint64_t owner = 0;
    void* data = nullptr;
  };
  mutable shortcut_slot shortcut;
};

struct event {
  std::string_view name;
  attribute_list attributes;
  const thread_info* thread = nullptr;
};

/// What durations and time spans share. A finished phase is delivered as both.
struct timed_event : event {
  bool from_phase = false;
  /// The phase's subject, if it comes from one.
  std::string_view subject;
};

struct duration_event : timed_event {
  std::int64_t duration_ns = 0;
  double seconds() const noexcept { return static_cast<double>(duration_ns) / 1e9; }
};

struct time_span_event : timed_event {
  /// Nanoseconds since the Unix epoch.
  std::int64_t start_ns = 0, end_ns = 0;
  double seconds() const noexcept { return static_cast<double>(end_ns - start_ns) / 1e9; }
};

struct scalar_event : event {
  number value;
};

/// Why something was lost. Recordings store these numbers: add new ones at the end.
enum class drop_reason : std::uint8_t {
  invalid_time,
  nested_too_deep,
  listener_threw,
  subject_threw,
  depth_limit,
  name_limit,
  text_cut,
  attribute_limit,
  lost_end,
  misplaced_end,
  no_memory,
  subject_limit,
  path_limit,
  timeline_limit,
  write_failed,
  non_finite_value,
  formatter_threw,
  sample_limit,
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
