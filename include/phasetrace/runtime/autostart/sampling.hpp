// The part of autostart.hpp that makes PHASETRACE_SAMPLE work. It needs no spdlog.
#pragma once

#ifndef PHASETRACE_DISABLE

#include <phasetrace/runtime/sampler/profiler_switch.hpp>
#include <phasetrace/runtime/settings.hpp>

#include <cstddef>
#include <iterator>
#include <optional>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline profiler_log_level profiler_log_setting() {
  constexpr std::string_view names[] = {"debug", "info", "warn", "off"};
  const std::string given = lower_case(text_setting("PHASETRACE_SAMPLE_LOG"));
  for (std::size_t level = 0; level < std::size(names); ++level)
    if (given == names[level])
      return static_cast<profiler_log_level>(level);
  const std::optional<bool> as_switch = given.empty() ? true : parse_switch(given);
  if (!as_switch)
    warn_of_bad_setting("PHASETRACE_SAMPLE_LOG", "debug, info, warn or off");
  return as_switch.value_or(true) ? profiler_log_level::info : profiler_log_level::off;
}

// After the session has started, so that the samples go to it.
PHASETRACE_DETAIL_PER_MODULE __attribute__((constructor(102))) inline void start_sampling_automatically() {
  const os::undisturbed host;
  const std::optional<bool> is_on =
      wants_all_phases() ? true : parse_switch(text_setting("PHASETRACE_SAMPLE"));
  if (!is_on.value_or(true) || profiler_switch::of_process().has_read_environment.exchange(true))
    return;
  if (!is_on)
    return warn_of_bad_setting("PHASETRACE_SAMPLE", "1, all or 0");
  profiler_switch::of_process().enable(profiler_settings_from_environment(), nullptr,
                                       {profiler_log_setting(), {}});
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

#endif
