// The kinds of message, and the reasons for a drop. Recordings and abi/ store these numbers, so add new
// values at the end.
#pragma once

#include <phasetrace/support/build_mode.hpp>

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
  // These three are for profilers, and their messages are in `phasetrace::experimental`.
  profiled_phase,
  adoption,
  sample,
  // Sent for each open phase of a task, when the task is suspended and when it resumes.
  phase_pause,
  phase_resume
};

/// Why something was lost.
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
  in_signal_handler,
  jumped_out,
  span_limit,
  uncounted_work,
  request_limit,
};

/// The event that `record_note` sends, with the attribute `text`.
inline constexpr std::string_view note_event_name = "phasetrace/note";

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
