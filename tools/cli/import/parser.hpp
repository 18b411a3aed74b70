// Reading a trace's JSON. simdjson is slow to compile, so only one file includes it.
#pragma once

#include "trace.hpp"

#include <phasetrace/analysis/read/inputs.hpp>
#include <phasetrace/support/result.hpp>

#include <string>
#include <vector>

namespace phasetrace::cli {

/// JSON that is no trace is not a failure: see `trace::kind`. An event's subject is under the first of
/// `subject_keys` that its `args` have, or else under a usual key. A dot in a key leads into an object.
result<trace> read_trace(const detail::input_file& file, const std::vector<std::string>& subject_keys);

} // namespace phasetrace::cli
