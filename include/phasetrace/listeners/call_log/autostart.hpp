// The part of autostart.hpp that makes PHASETRACE_LOG work.
#pragma once

#ifndef PHASETRACE_DISABLE

#include <phasetrace/listeners/call_log/settings.hpp>
#include <phasetrace/listeners/call_log/stderr_log.hpp>
#include <phasetrace/listeners/callbacks/views.hpp>
#include <phasetrace/runtime/bus/install.hpp>
#include <phasetrace/runtime/bus/raw_subscriber.hpp>
#include <phasetrace/support/settings.hpp>

#include <cstddef>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline std::size_t limit_setting(const char* variable, std::size_t otherwise) noexcept {
  const double given = number_setting(variable, {0, 1e9, "a number from 0 to 1e9"}, -1);
  return given < 0 ? otherwise : given > 0 ? static_cast<std::size_t>(given) : no_trace_limit;
}

struct automatic_call_log {
  bool shows_elapsed;

  void on_call(const raw_message& sent) noexcept {
    with_view<call_event>(sent, [this](const call_event& call) {
      write_line(
          call, [&](text_buffer& line) { append_call(line, call, shows_elapsed); }, send_to_standard_error);
    });
  }
};

PHASETRACE_DETAIL_AT_LOAD(1, start_logging_automatically) {
  const os::undisturbed host;
  const std::string_view rules = text_setting("PHASETRACE_LOG");
  if (!parse_switch(rules).value_or(true) || !is_first_to_start(service::log_started))
    return;
  if (!set_trace_categories(rules))
    return warn_of_bad_setting("PHASETRACE_LOG", "1, 0, or categories such as parser,opt.*,-opt.dce");
  set_trace_depth_limit(limit_setting("PHASETRACE_LOG_DEPTH", no_trace_limit));
  set_trace_value_limit(limit_setting("PHASETRACE_LOG_VALUE_LIMIT", default_trace_value_limit));

  static automatic_call_log log{};
  log.shows_elapsed = switch_setting("PHASETRACE_LOG_ELAPSED");
  raw_subscriber<automatic_call_log> listener{log, "call log", [](void*) noexcept {}};
  listener.take<&automatic_call_log::on_call>(listener_kind::call);
  if (const dispatch_table* bus = hosted_bus::install();
      bus != nullptr && bus->subscribe(&listener.spec) == 0)
    warn({"out of memory; calls are not logged"});
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

#endif
