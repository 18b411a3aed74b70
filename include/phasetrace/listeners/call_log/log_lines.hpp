// The text of the log's lines.
#pragma once

#include <phasetrace/analysis/report/text/terminal_text.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/listeners/call_log/text_buffer.hpp>
#include <phasetrace/listeners/call_log/tracer.hpp>
#include <phasetrace/listeners/call_log/writer.hpp>
#include <phasetrace/listeners/callbacks/call_event.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/platform/posix/threads.hpp>

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline void append_all(text_buffer& line, std::initializer_list<std::string_view> parts) noexcept {
  for (const std::string_view part : parts)
    line.append(part);
}

/// At the end of a line, where it leaves the indentation alone.
inline void append_thread(text_buffer& line, const event& message) {
  if (message.thread->id != os::process_id())
    append_all(line, {" [thread ", format_number(message.thread->id), "]"});
}

inline void append_call(text_buffer& line, const call_event& call, bool shows_elapsed) {
  const bool is_end = call.step == call_step::leave || call.step == call_step::unwind;
  line.append(is_end ? "<<" : call.step == call_step::enter ? ">>" : "==");
  line.append(call.depth + 1, ' ');
  line.append_escaped(call.name);
  const std::string_view text = call.text();
  switch (call.step) {
  case call_step::enter: append_all(line, {"(", text, ")"}); break;
  case call_step::note: line.append(text); break;
  case call_step::leave: append_all(line, {text.empty() ? "" : " -> ", text}); break;
  case call_step::unwind: append_all(line, {" => exception thrown", text.empty() ? "" : ": ", text}); break;
  }
  if (is_end && shows_elapsed)
    append_all(line, {" [", format_time(call.elapsed_ns), "]"});
}

inline void append_attribute(text_buffer& line, const attribute& shown) {
  line.append(" ");
  line.append_escaped(shown.key);
  line.append("=");
  if (shown.value.type() == value_type::text)
    trace_writer{line, current_value_limit()}.quoted(shown.value.as_text());
  else
    line.append(format_value(shown.value));
}

/// `kind name: measure key=value`
inline void append_message(text_buffer& line, std::string_view kind, const event& message,
                           std::string_view measure = {}) {
  append_all(line, {kind, " "});
  line.append_escaped(message.name);
  append_all(line, {measure.empty() ? "" : ": ", measure});
  for (const attribute& each : message.attributes)
    append_attribute(line, each);
}

inline void append_phase(text_buffer& line, std::string_view kind, const open_phase& phase,
                         std::string_view measure = {}) {
  line.append(phase.depth - 1, ' ');
  append_message(line, kind, phase, measure);
  if (!phase.subject.empty())
    append_attribute(line, {"subject", phase.subject});
  if (phase.size >= 0)
    append_attribute(line, {"size", phase.size});
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
