// What a session records, and where.
#pragma once

#include <phasetrace/runtime/settings.hpp>
#include <phasetrace/support/result.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// Counts and totals are exact in both modes.
enum class data_mode { timeline, tree };

struct session_options {
  /// The folder for the recording, created if it is missing. If empty, the session keeps its totals in
  /// memory, and no timeline.
  std::string directory;
  /// Starts the file's name. The program's name if empty.
  std::string name;
  data_mode data = data_mode::timeline;
  /// Shorter phases stay off the timeline.
  std::chrono::nanoseconds granularity = std::chrono::microseconds{100};
  /// The timeline stops at this size. Its last sixteenth is kept for phases of 10 ms and more.
  std::uint64_t max_timeline_bytes = std::uint64_t{256} << 20U;
  /// Once the totals take this much, new subjects become `(other)`; at a quarter more, new call paths do.
  std::uint64_t max_totals_bytes = std::uint64_t{64} << 20U;
  /// Once the sampled stacks take this much, samples with a new one are kept without it.
  std::uint64_t max_sample_bytes = std::uint64_t{64} << 20U;
  /// Shared by the processes of one run. If empty it is PHASETRACE_RUN_ID, or else a new one.
  std::string run_id;
  /// If false, nothing is recorded until `activate()`.
  bool active = true;
  /// Gives each phase the metric `cpu_ns`: the CPU time of its thread while it was open.
  bool cpu_time = false;
  /// Gives each phase the metric `rss_growth_bytes`: how far the peak of the whole process's resident memory
  /// rose while it was open.
  bool memory = false;
};

namespace detail {

/// The profiler knows these: how a session's failure to start begins, and how the label of one with a file
/// does.
inline constexpr std::string_view cannot_record = "cannot record", session_label_start = "session ";

inline failure no_memory_to_record() { return {std::string{cannot_record} + ": out of memory"}; }

struct recording_options : session_options {
  /// The session that the environment started records to the same folder.
  bool is_beside_automatic = false;
};

inline std::optional<data_mode> parse_data_mode(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  if (word == "timeline")
    return data_mode::timeline;
  if (word == "tree")
    return data_mode::tree;
  return std::nullopt;
}

inline constexpr double longest_granularity_us = 1e12;

} // namespace detail

/// The defaults, changed by PHASETRACE_DIR, PHASETRACE_NAME, PHASETRACE_DATA, PHASETRACE_GRANULARITY_US,
/// PHASETRACE_TIMELINE_MB, PHASETRACE_CPU_TIME and PHASETRACE_MEMORY.
inline session_options session_options_from_environment() {
  session_options options;
  options.directory = detail::with_home_expanded(detail::text_setting("PHASETRACE_DIR"));
  options.name = detail::text_setting("PHASETRACE_NAME");
  const std::string_view data = detail::text_setting("PHASETRACE_DATA");
  if (const auto mode = detail::parse_data_mode(data))
    options.data = *mode;
  else if (!data.empty())
    detail::warn_of_bad_setting("PHASETRACE_DATA", "timeline or tree");
  if (const auto microseconds = detail::number_setting(
          "PHASETRACE_GRANULARITY_US", 0, detail::longest_granularity_us, "a number of microseconds"))
    options.granularity = std::chrono::nanoseconds{static_cast<std::int64_t>(*microseconds * 1e3)};
  if (const auto megabytes =
          detail::number_setting("PHASETRACE_TIMELINE_MB", 0, 1e6, "a number of megabytes"))
    options.max_timeline_bytes = static_cast<std::uint64_t>(*megabytes * (1U << 20U));
  options.cpu_time = detail::switch_setting("PHASETRACE_CPU_TIME");
  options.memory = detail::switch_setting("PHASETRACE_MEMORY");
  return options;
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
