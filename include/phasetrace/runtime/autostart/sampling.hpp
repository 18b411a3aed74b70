// The part of autostart.hpp that makes PHASETRACE_SAMPLE work.
#pragma once

#ifndef PHASETRACE_DISABLE

#include <phasetrace/runtime/sampler/profiler_switch.hpp>
#include <phasetrace/support/settings.hpp>

#include <cstddef>
#include <optional>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline profiler_log_level profiler_log_setting() noexcept {
  constexpr std::string_view names[] = {"debug", "info", "warn", "off"};
  const std::string_view given = text_setting("PHASETRACE_SAMPLE_LOG");
  for (std::size_t level = 0; level < std::size(names); ++level)
    if (is_word(given, names[level]))
      return static_cast<profiler_log_level>(level);
  const std::optional<bool> as_switch = given.empty() ? true : parse_switch(given);
  if (!as_switch)
    warn_of_bad_setting("PHASETRACE_SAMPLE_LOG", "debug, info, warn or off");
  return as_switch.value_or(true) ? profiler_log_level::info : profiler_log_level::off;
}

// After the session has started, so that the samples go to it.
PHASETRACE_DETAIL_AT_LOAD(2, start_sampling_automatically) {
  const os::undisturbed host;
  const std::optional<bool> is_on =
      wants_all_phases() ? true : parse_switch(text_setting("PHASETRACE_SAMPLE"));
  if (!is_on.value_or(true) || !is_first_to_start(service::sampling_started))
    return;
  if (!is_on)
    return warn_of_bad_setting("PHASETRACE_SAMPLE", "1, all or 0");
  path_text directory;
  const raw_settings settings = raw_settings_from_environment(directory);
  const raw_backend usual{};
  const raw_log log = standard_error_log(profiler_log_setting());
  problem why;
  profiler_switch::of_process().enable(&settings, &usual, &log, &why);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

#endif
