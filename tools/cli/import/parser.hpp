// Reading a trace's JSON. simdjson is slow to compile, so only one file includes it.
#pragma once

#include "trace.hpp"

#include <phasetrace/support/result.hpp>

#include <memory>
#include <string>

namespace phasetrace::cli {

/// Keeps its buffers from one file to the next. For one thread at a time.
class trace_parser {
public:
  trace_parser();
  ~trace_parser();
  trace_parser(const trace_parser&) = delete;
  trace_parser& operator=(const trace_parser&) = delete;

  /// JSON that is no trace is not a failure: see `trace::kind`.
  result<trace> read(const std::string& path);

private:
  struct buffers;
  std::unique_ptr<buffers> buffers_;
};

} // namespace phasetrace::cli
