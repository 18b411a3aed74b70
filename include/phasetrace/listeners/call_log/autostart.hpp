// The part of autostart.hpp that makes PHASETRACE_LOG work.
#pragma once

#ifndef PHASETRACE_DISABLE

#include <phasetrace/log.hpp>
#include <phasetrace/runtime/settings.hpp>

#include <cstddef>
#include <optional>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline std::size_t limit_setting(const char* variable, std::size_t otherwise) {
  const std::optional<double> given = number_setting(variable, 0, 1e9, "a number from 0 to 1e9");
  if (!given)
    return otherwise;
  return *given == 0 ? no_trace_limit : static_cast<std::size_t>(*given);
}

PHASETRACE_DETAIL_PER_MODULE __attribute__((constructor(101))) inline void start_logging_automatically() {
  const os::undisturbed host;
  const std::string_view rules = text_setting("PHASETRACE_LOG");
  if (!parse_switch(rules).value_or(true) || hosted_tracer::of_process().has_read_environment.exchange(true))
    return;
  if (!set_trace_categories(rules))
    return warn_of_bad_setting("PHASETRACE_LOG", "1, 0, or categories such as parser,opt.*,-opt.dce");
  set_trace_depth_limit(limit_setting("PHASETRACE_LOG_DEPTH", no_trace_limit));
  set_trace_value_limit(limit_setting("PHASETRACE_LOG_VALUE_LIMIT", default_trace_value_limit));
  log_options options;
  options.show_elapsed = switch_setting("PHASETRACE_LOG_ELAPSED");
  log_calls(options).detach();
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

#endif
