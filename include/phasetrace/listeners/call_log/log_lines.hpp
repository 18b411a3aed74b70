// The log's lines for everything but traced calls.
#pragma once

#include <phasetrace/analysis/report/text/terminal_text.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/listeners/call_log/stderr_log.hpp>
#include <phasetrace/listeners/call_log/writer.hpp>
#include <phasetrace/listeners/callbacks/call_event.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/support/text_buffer.hpp>

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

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
