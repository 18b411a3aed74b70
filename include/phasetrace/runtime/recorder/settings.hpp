// What a session records, and where.
#pragma once

#include <phasetrace/support/settings.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// Counts and totals are exact in both modes.
enum class data_mode { timeline, tree };

namespace detail {

/// The same members as `session_options`, which documents them, but with borrowed text.
struct recording_settings {
  std::string_view directory, name, run_id;
  data_mode data = data_mode::timeline;
  std::int64_t granularity_ns = 100'000;
  std::uint64_t max_timeline_bytes = std::uint64_t{256} << 20U;
  std::uint64_t max_totals_bytes = std::uint64_t{64} << 20U;
  std::uint64_t max_sample_bytes = std::uint64_t{64} << 20U;
  bool active = true, cpu_time = false, memory = false;
};

/// Where samples are kept when no session has a folder.
inline constexpr std::string_view default_sample_folder = "phasetrace-data";

inline constexpr double longest_granularity_us = 1e12;

inline std::optional<data_mode> parse_data_mode(std::string_view text) noexcept {
  if (is_word(text, "timeline"))
    return data_mode::timeline;
  if (is_word(text, "tree"))
    return data_mode::tree;
  return std::nullopt;
}

/// The result's `directory` may point into the buffer `directory`.
PHASETRACE_DETAIL_COLD inline recording_settings
recording_settings_from_environment(path_text& directory) noexcept {
  recording_settings settings;
  settings.directory = path_setting("PHASETRACE_DIR", directory);
  settings.name = text_setting("PHASETRACE_NAME");

  const std::string_view data = text_setting("PHASETRACE_DATA");
  if (const auto mode = parse_data_mode(data))
    settings.data = *mode;
  else if (!data.empty())
    warn_of_bad_setting("PHASETRACE_DATA", "timeline or tree");

  constexpr number_range granularities{0, longest_granularity_us, "a number of microseconds"},
      sizes{0, 1e6, "a number of megabytes"};
  if (const double us = number_setting("PHASETRACE_GRANULARITY_US", granularities, -1); us >= 0)
    settings.granularity_ns = static_cast<std::int64_t>(us * 1e3);
  if (const double megabytes = number_setting("PHASETRACE_TIMELINE_MB", sizes, -1); megabytes >= 0)
    settings.max_timeline_bytes = static_cast<std::uint64_t>(megabytes * (1U << 20U));
  settings.cpu_time = switch_setting("PHASETRACE_CPU_TIME");
  settings.memory = switch_setting("PHASETRACE_MEMORY");
  return settings;
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
