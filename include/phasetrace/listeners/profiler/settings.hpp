// What the profiler captures, and how finely.
#pragma once

#include <phasetrace/runtime/sampler/settings.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct profiler_settings {
  /// Samples for each second of a thread's CPU time: 1 to 10,000, and 1,000 by default.
  double rate_hz = detail::default_profiler_settings.rate_hz;
  /// If not 0, take a sample every `period_cycles` CPU cycles instead, where the hardware counts cycles. It
  /// must be at least 100,000.
  std::uint64_t period_cycles = 0;
  /// The most frames in a sample. A deeper stack loses its outer frames. 500 by default.
  std::size_t max_stack = detail::default_profiler_settings.max_stack;
  /// A capture is sampled for no longer than this. 1,800 by default.
  double max_seconds = detail::default_profiler_settings.max_seconds;
  /// Which phases open a capture: rules of the form `PHASE` or `PHASE@SUBJECT`, with commas between. A `*`
  /// stands for any text, a rule that starts with `-` excludes, and the last rule that matches decides.
  std::string filter;
  /// The chance that a capture is taken: 0 to 1.
  double fraction = 1;
  /// Treat every phase as a profiled phase.
  bool all_phases = false;
  /// While a capture is open, sample every thread of the process. The library starts a thread to find them.
  bool all_threads = false;
  /// Use CPU timers even where perf events work. This is for a sandbox that kills a process which calls
  /// `perf_event_open`.
  bool use_timer = false;
  /// Where samples are recorded if no session is running. `phasetrace-data` by default.
  std::string directory{detail::default_sample_folder};
};

namespace detail {

/// The result points into the strings of `given`.
inline raw_settings to_raw(const profiler_settings& given) noexcept {
  return {sizeof(raw_settings), given.rate_hz,     given.period_cycles,  given.max_stack,
          given.max_seconds,    given.fraction,    to_raw(given.filter), to_raw(given.directory),
          given.all_phases,     given.all_threads, given.use_timer};
}

inline profiler_settings settings_from(const raw_settings& raw) {
  return {raw.rate_hz,
          raw.period_cycles,
          raw.max_stack,
          raw.max_seconds,
          std::string{from_raw(raw.filter)},
          raw.fraction,
          raw.all_phases != 0,
          raw.all_threads != 0,
          raw.use_timer != 0,
          std::string{from_raw(raw.directory)}};
}

} // namespace detail

/// The defaults, changed by PHASETRACE_SAMPLE=all, the PHASETRACE_SAMPLE_* variables and PHASETRACE_DIR.
inline profiler_settings profiler_settings_from_environment() {
  detail::path_text directory;
  return detail::settings_from(detail::raw_settings_from_environment(directory));
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
