// What the profiler captures, and how finely.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/runtime/settings.hpp>
#include <phasetrace/support/name_filter.hpp>
#include <phasetrace/support/result.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct profiler_settings {
  /// Samples for each second of a thread's CPU time: 1 to 10,000.
  double rate_hz = 1000;
  /// If not 0, a sample every so many CPU cycles instead (100,000 or more), where the hardware counts them.
  std::uint64_t period_cycles = 0;
  /// A longer stack loses its outer frames.
  std::size_t max_stack = 500;
  /// A capture is sampled for no longer than this.
  double max_seconds = 1800;
  /// Which phases open a capture: rules of the form `PHASE` or `PHASE@SUBJECT`, with commas between. A `*`
  /// stands for any text, a rule that starts with `-` excludes, and the last rule that matches decides.
  std::string filter;
  /// The chance that a capture is taken: 0 to 1.
  double fraction = 1;
  /// Every phase counts as a profiled one.
  bool all_phases = false;
  /// While a capture is open, every thread of the process is sampled. A thread of the library's looks for
  /// them.
  bool all_threads = false;
  /// Use CPU timers even where perf events work: for a sandbox that kills a process which asks for those.
  bool use_timer = false;
  /// Where samples are recorded if no session is running.
  std::string directory = "phasetrace-data";
};

namespace detail {

struct number_range {
  double least, most;
  const char* in_words;

  bool holds(double value) const noexcept { return value >= least && value <= most; }
};

inline constexpr number_range rates{1, 10'000, "a number from 1 to 10000"},
    cycle_periods{1e5, 1e12, "a number from 1e5 to 1e12"},
    stack_lengths{1, limits::stack_frames, "a number from 1 to 10000"},
    capture_lengths{1e-6, 1e9, "a number of seconds from 1e-6 to 1e9"},
    fractions{0, 1, "a number from 0 to 1"};
inline constexpr const char* filters_in_words = "a filter such as codegen,opt*@main,-verify";

inline status check(const profiler_settings& settings) {
  const auto refuse = [](const char* name, const char* expected) {
    return failure{std::string{"the profiler's "} + name + " is not " + expected};
  };
  if (!rates.holds(settings.rate_hz))
    return refuse("rate_hz", rates.in_words);
  if (settings.period_cycles != 0 && !cycle_periods.holds(static_cast<double>(settings.period_cycles)))
    return refuse("period_cycles", cycle_periods.in_words);
  if (!stack_lengths.holds(static_cast<double>(settings.max_stack)))
    return refuse("max_stack", stack_lengths.in_words);
  if (!capture_lengths.holds(settings.max_seconds))
    return refuse("max_seconds", capture_lengths.in_words);
  if (!fractions.holds(settings.fraction))
    return refuse("fraction", fractions.in_words);
  if (!capture_filter::is_valid(settings.filter))
    return refuse("filter", filters_in_words);
  return {};
}

template <class Number>
void read_setting(const char* variable, const number_range& range, Number& value) {
  if (const auto given = number_setting(variable, range.least, range.most, range.in_words))
    value = static_cast<Number>(*given);
}

inline bool wants_all_phases() { return lower_case(text_setting("PHASETRACE_SAMPLE")) == "all"; }

} // namespace detail

/// The defaults, changed by PHASETRACE_SAMPLE=all, the PHASETRACE_SAMPLE_* variables and PHASETRACE_DIR.
inline profiler_settings profiler_settings_from_environment() {
  profiler_settings settings;
  detail::read_setting("PHASETRACE_SAMPLE_HZ", detail::rates, settings.rate_hz);
  detail::read_setting("PHASETRACE_SAMPLE_CYCLES", detail::cycle_periods, settings.period_cycles);
  detail::read_setting("PHASETRACE_SAMPLE_MAX_STACK", detail::stack_lengths, settings.max_stack);
  detail::read_setting("PHASETRACE_SAMPLE_MAX_SECONDS", detail::capture_lengths, settings.max_seconds);
  detail::read_setting("PHASETRACE_SAMPLE_FRACTION", detail::fractions, settings.fraction);
  if (const std::string_view filter = detail::text_setting("PHASETRACE_SAMPLE_FILTER");
      detail::capture_filter::is_valid(filter))
    settings.filter = filter;
  else
    detail::warn_of_bad_setting("PHASETRACE_SAMPLE_FILTER", detail::filters_in_words);
  settings.all_phases = detail::wants_all_phases();
  settings.all_threads = detail::switch_setting("PHASETRACE_SAMPLE_ALL_THREADS");
  settings.use_timer = detail::switch_setting("PHASETRACE_SAMPLE_TIMER");
  if (const std::string_view folder = detail::text_setting("PHASETRACE_DIR"); !folder.empty())
    settings.directory = detail::with_home_expanded(folder);
  return settings;
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
