// A listener that keeps the log's lines, for tests to compare.
#pragma once

#include <phasetrace/listeners.hpp>
#include <phasetrace/listeners/call_log/log_lines.hpp>
#include <phasetrace/trace.hpp>

#include <string>
#include <utility>
#include <vector>

namespace test {

using lines = std::vector<std::string>;

/// For one thread at a time. It puts the tracer's settings back when it ends.
class heard_calls {
public:
  heard_calls() = default;
  heard_calls(const heard_calls&) = delete;
  heard_calls& operator=(const heard_calls&) = delete;
  ~heard_calls() {
    phasetrace::set_trace_categories("1");
    phasetrace::set_trace_depth_limit(phasetrace::no_trace_limit);
    phasetrace::set_trace_value_limit(phasetrace::default_trace_value_limit);
  }

  /// The lines since the last call.
  lines take() { return std::exchange(lines_, {}); }

private:
  lines lines_;
  phasetrace::subscription listener_ = phasetrace::on_call([this](const phasetrace::call_event& call) {
    phasetrace::detail::text_buffer line;
    phasetrace::detail::append_call(line, call, false);
    lines_.emplace_back(line.view());
  });
};

/// Counts how often it is formatted.
struct counted {
  int* times;
};

} // namespace test

template <>
struct phasetrace::trace_formatter<test::counted> {
  static void format(trace_writer& out, const test::counted& shown) { out.value(++*shown.times); }
};
