// Writing traced calls, and anything else on the bus, to an spdlog logger.
//
// A logger that you pass keeps its own sinks, pattern and level. Each line is one message to the logger, and
// a line that the logger's level would discard is never formatted. The subscription shares ownership of the
// logger, so the logger may outlive spdlog's registry. Its sinks must be thread-safe if several threads
// record. Without a logger, lines go to standard error. `clear_listeners` does not remove these
// subscriptions.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/listeners.hpp>
#include <phasetrace/listeners/call_log/fork_gate.hpp>
#include <phasetrace/listeners/call_log/log_lines.hpp>
#include <phasetrace/listeners/call_log/settings.hpp>
#include <phasetrace/listeners/call_log/spdlog.hpp>

#include <memory>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct log_options {
  /// Null for bare lines on standard error.
  std::shared_ptr<spdlog::logger> logger;
  /// The level of every line.
  spdlog::level::level_enum level = spdlog::level::info;
  /// Log only messages whose name starts with this prefix. The text is copied when you subscribe.
  std::string_view prefix;
  /// For `log_calls`: end each call's last line with the time that it took.
  bool show_elapsed = false;
  /// For `log_events`: log phases too. Like any listener for phases, this makes the program time its phases.
  bool include_phases = true;
};

namespace detail {

class log_target {
public:
  explicit log_target(const log_options& options) : logger_{options.logger}, level_{options.level} {
    pin_this_module();
    if (logger_)
      fork_gate::install();
  }

  /// Logs the line that `append(text_buffer&)` gives for `message`.
  template <class Append>
  void write(const event& message, Append append) const {
    if (level_ != spdlog::level::off &&
        (!logger_ || logger_->should_log(level_) || logger_->should_backtrace()))
      write_line(message, append, [this](text_buffer& line) { send(line); });
  }

private:
  void send(text_buffer& line) const {
    if (!logger_)
      return send_to_standard_error(line);
    const fork_gate::passage gate;
    if (gate.is_let_in())
      logger_->log(level_, spdlog::string_view_t{line.view().data(), line.view().size()});
  }

  /// Null for standard error.
  std::shared_ptr<spdlog::logger> logger_;
  spdlog::level::level_enum level_;
};

struct call_log {
  log_target target;
  bool shows_elapsed;

  void on_call(const call_event& call) const {
    target.write(call, [&](text_buffer& line) { append_call(line, call, shows_elapsed); });
  }
};

struct event_log {
  log_target target;

  void on_event(const event& sent) const {
    target.write(sent, [&](text_buffer& line) { append_message(line, "event", sent); });
  }
  void on_duration(const duration_event& sent) const {
    target.write(sent, [&](text_buffer& line) {
      append_message(line, "duration", sent, format_time(sent.duration_ns));
    });
  }
  void on_time_span(const time_span_event& sent) const {
    target.write(sent, [&](text_buffer& line) {
      append_message(line, "time_span", sent, format_time(sent.end_ns - sent.start_ns));
      append_attribute(line, {"start_ns", sent.start_ns});
    });
  }
  void on_scalar(const scalar_event& sent) const {
    target.write(sent,
                 [&](text_buffer& line) { append_message(line, "scalar", sent, format_number(sent.value)); });
  }
  void on_drop(const drop_event& sent) const {
    target.write(sent, [&](text_buffer& line) { append_message(line, "drop", sent); });
  }
};

struct event_and_phase_log : event_log {
  void on_phase_begin(const open_phase& phase) const {
    target.write(phase, [&](text_buffer& line) { append_phase(line, "begin", phase); });
  }
  void on_phase_end(const finished_phase& phase) const {
    target.write(phase, [&](text_buffer& line) {
      append_phase(line, "end", phase, format_time(phase.duration_ns()));
      line.append(phase.by_exception ? " => exception thrown" : "");
    });
  }
};

inline listener_options listening_for(const log_options& options, std::string_view label) noexcept {
  listener_options listening{options.prefix};
  listening.label = label;
  listening.include_phases = false;
  return listening;
}

} // namespace detail

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// Logs traced calls as an indented list.
inline subscription log_calls(const log_options& options = {}) {
  return subscribe(detail::call_log{detail::log_target{options}, options.show_elapsed},
                   detail::listening_for(options, "call log"));
}

/// Logs events, durations, time spans, scalars, drops, and the beginning and end of each phase.
inline subscription log_events(const log_options& options = {}) {
  detail::event_log events{detail::log_target{options}};
  listener_options listening = detail::listening_for(options, "event log");
  listening.detect_exceptions = options.include_phases;
  return options.include_phases ? subscribe(detail::event_and_phase_log{std::move(events)}, listening)
                                : subscribe(std::move(events), listening);
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
