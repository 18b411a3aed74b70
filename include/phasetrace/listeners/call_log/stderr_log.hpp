// Lines of the log on standard error, where no logger was given. It needs neither fmt nor spdlog.
#pragma once

#include <phasetrace/listeners/call_log/tracer.hpp>
#include <phasetrace/listeners/callbacks/call_event.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/figures.hpp>
#include <phasetrace/support/text_buffer.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline void append_all(text_buffer& line, text_parts parts) noexcept {
  for (const std::string_view part : parts)
    line.append(part);
}

inline void append_call(text_buffer& line, const call_event& call, bool shows_elapsed) noexcept {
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
    append_all(line, {" [", time_text(call.elapsed_ns), "]"});
}

/// Builds the line for `message` with `append(text_buffer&)`, and passes it to `send(text_buffer&)`.
template <class Append, class Send>
void write_line(const event& message, Append append, Send send) {
  tracing_thread& thread = this_tracing_thread();
  if (raised_mark::is_up(thread.logging_below))
    return;
  const os::undisturbed host;
  const raised_mark busy{thread.busy_below};
  text_buffer line;
  append(line);
  // The thread's id goes at the end of the line, so that it does not disturb the indentation.
  if (message.thread->id != os::process_id())
    append_all(line, {" [thread ", decimal(message.thread->id), "]"});
  const raised_mark logging{thread.logging_below};
  send(line);
}

/// Writes one line. It survives a closed pipe, and a `fork` while another thread is writing. It buffers
/// nothing, so the last line before a crash is not lost.
///
/// A pipe accepts a long line in several pieces, so a lock keeps other threads' lines from coming between
/// them. That lock does not block signals, because a write may wait for a long time. A signal handler may
/// therefore jump out while the lock is held, so a thread that has waited for two seconds steals the lock.
inline void send_to_standard_error(text_buffer& line) noexcept {
  constexpr std::int64_t patience_ns = 2'000'000'000;
  static std::uint64_t writer = 0;
  const std::uint64_t self = std::uint64_t{os::process_id()} << 32U | os::thread_id();
  const std::int64_t deadline = os::steady_ns() + patience_ns;
  std::uint64_t vacant = 0;
  for (unsigned attempt = 0;; ++attempt) {
    const std::uint64_t holder = os::claim(writer, self, vacant);
    if (holder == self)
      break;
    vacant =
        holder >> 32U != self >> 32U || os::steady_ns() > deadline || !os::back_off(attempt) ? holder : 0;
  }
  line.append("\n");
  os::write_harmlessly(os::standard_error, line.view());
  os::claim<std::uint64_t>(writer, 0, self);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
