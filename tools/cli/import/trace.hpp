// One file in Chrome's trace event format, as it was read. Clang's -ftime-trace writes that format.
#pragma once

#include "launch/os/file_times.hpp"

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

using detail::text_id;

namespace trace_limits {
inline constexpr std::uint64_t file_size = std::uint64_t{1} << 30U;
/// Arrays and objects inside each other.
inline constexpr std::size_t json_depth = 256;
/// Phases inside each other.
inline constexpr std::size_t phase_depth = 16384;
} // namespace trace_limits

inline constexpr std::string_view thinning_note =
    "events shorter than -ftime-trace-granularity were left out; their time is their parents' own";

/// In 2001. An earlier time does not count from the Unix epoch.
inline constexpr std::int64_t earliest_date_ns = 1'000'000'000'000'000'000;

inline constexpr std::uint32_t no_parent = UINT32_MAX;

struct trace_span {
  std::int64_t start_ns = 0, end_ns = 0;
  std::int64_t size = -1;
  text_id name = 0, subject = 0;
  /// A later span of its thread.
  std::uint32_t parent = no_parent;
  bool incomplete = false, is_action = false;

  std::int64_t length_ns() const noexcept { return end_ns - start_ns; }
};

struct trace_thread {
  std::uint32_t id = 0;
  text_id name = 0;
  /// Each comes after the spans inside it, and after its earlier siblings.
  std::vector<trace_span> spans;
  /// Some siblings overlap in part.
  bool has_overlaps = false;
  /// It starts the work of the other threads, and may wait for them.
  bool is_main = false;
  /// It is no thread, but a track for clang's `Source` spans, which overlap a thread's other phases in part.
  bool is_overlay = false;
};

struct trace_process {
  std::uint32_t pid = 0;
  text_id name = 0;
  /// Of its first and last event. Like all times here, they count from the trace's origin.
  std::int64_t start_ns = INT64_MAX, end_ns = INT64_MIN;
  std::vector<trace_thread> threads;
  std::vector<timeline_message> messages;
};

/// One of LLVM's `Total X` events.
struct trace_summary {
  text_id name = 0;
  std::uint64_t count = 0;
};

/// `llvm` is the form that clang, lld, rustc and LDC write: one file for each job of a build, with its date.
enum class trace_kind { other_json, own_export, general, llvm };

/// What the events that were dropped or shortened held.
struct lost_time {
  std::int64_t invalid_ns = 0, rounding_ns = 0;
};

struct trace {
  trace_kind kind = trace_kind::general;
  file_times file;
  detail::text_pool texts;
  /// Nanoseconds since the Unix epoch, or 0 if the file does not say.
  std::int64_t origin_ns = 0;
  /// As the file has it, on whatever clock.
  std::int64_t stated_origin_ns = 0;
  std::vector<trace_process> processes;
  std::vector<trace_summary> summaries;
  /// Its writer stopped before the end.
  bool is_cut = false;
  /// Some event has one of the user's keys.
  bool has_chosen_subjects = false;
  std::map<std::string_view, std::uint64_t> dropped;
  lost_time lost;
};

} // namespace phasetrace::cli
