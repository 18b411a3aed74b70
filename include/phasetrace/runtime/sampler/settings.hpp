// The profiler's settings in their plain C form: their defaults, their ranges and their variables.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/runtime/recorder/settings.hpp>
#include <phasetrace/runtime/sampler/backend.hpp>
#include <phasetrace/support/name_filter.hpp>
#include <phasetrace/support/settings.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr raw_settings default_profiler_settings{
    sizeof(raw_settings), 1000, 0, 500, 1800, 1, {}, to_raw(default_sample_folder), 0, 0, 0};

inline constexpr number_range rates{1, 10'000, "a number from 1 to 10000"},
    cycle_periods{1e5, 1e12, "a number from 1e5 to 1e12"},
    stack_lengths{1, limits::stack_frames, "a number from 1 to 10000"},
    capture_lengths{1e-6, 1e9, "a number of seconds from 1e-6 to 1e9"},
    fractions{0, 1, "a number from 0 to 1"};

inline constexpr const char* filters_in_words = "a filter such as codegen,opt*@main,-verify";

inline bool are_in_range(const raw_settings& settings, raw_problem& why) noexcept {
  const auto require = [&why](bool holds, const char* name, const char* expected) {
    return holds || fail(why, {"the profiler's ", name, " is not ", expected});
  };
  return require(rates.holds(settings.rate_hz), "rate_hz", rates.in_words) &&
         require(settings.period_cycles == 0 ||
                     cycle_periods.holds(static_cast<double>(settings.period_cycles)),
                 "period_cycles", cycle_periods.in_words) &&
         require(stack_lengths.holds(static_cast<double>(settings.max_stack)), "max_stack",
                 stack_lengths.in_words) &&
         require(capture_lengths.holds(settings.max_seconds), "max_seconds", capture_lengths.in_words) &&
         require(fractions.holds(settings.fraction), "fraction", fractions.in_words) &&
         require(is_valid_filter(from_raw(settings.filter)), "filter", filters_in_words);
}

template <class Number>
void read_setting(const char* variable, const number_range& range, Number& value) noexcept {
  value = static_cast<Number>(number_setting(variable, range, static_cast<double>(value)));
}

inline bool wants_all_phases() noexcept { return is_word(text_setting("PHASETRACE_SAMPLE"), "all"); }

/// The result's `directory` may point into the buffer `directory`.
inline raw_settings raw_settings_from_environment(path_text& directory) noexcept {
  raw_settings settings = default_profiler_settings;
  read_setting("PHASETRACE_SAMPLE_HZ", rates, settings.rate_hz);
  read_setting("PHASETRACE_SAMPLE_CYCLES", cycle_periods, settings.period_cycles);
  read_setting("PHASETRACE_SAMPLE_MAX_STACK", stack_lengths, settings.max_stack);
  read_setting("PHASETRACE_SAMPLE_MAX_SECONDS", capture_lengths, settings.max_seconds);
  read_setting("PHASETRACE_SAMPLE_FRACTION", fractions, settings.fraction);
  if (const std::string_view filter = text_setting("PHASETRACE_SAMPLE_FILTER"); is_valid_filter(filter))
    settings.filter = to_raw(filter);
  else
    warn_of_bad_setting("PHASETRACE_SAMPLE_FILTER", filters_in_words);
  settings.all_phases = wants_all_phases();
  settings.all_threads = switch_setting("PHASETRACE_SAMPLE_ALL_THREADS");
  settings.use_timer = switch_setting("PHASETRACE_SAMPLE_TIMER");
  if (const std::string_view folder = path_setting("PHASETRACE_DIR", directory); !folder.empty())
    settings.directory = to_raw(folder);
  return settings;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
