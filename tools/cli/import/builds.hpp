// Telling runs and builds apart among traces, which hold no run id.
#pragma once

#include "trace.hpp"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

std::string without_digits(std::string_view text);

/// The folder of each trace's run, with the final slash; or nothing, if there are no such folders.
///
/// Folders side by side are runs if they are numbered, as `run-1` and `run-2` are, and two of them hold a
/// trace at the same path. Every trace must be in one: a build may have `test1` and `test2` too.
std::map<std::string, std::string> find_run_folders(const std::vector<std::string>& traces);

/// Signs of a rebuild; 0 where unknown.
struct trace_dates {
  /// When a file was first created at the trace's path.
  std::int64_t created_ns = 0;
  /// When its source file was last written, unless the build may have generated that.
  std::int64_t edited_ns = 0;
};
trace_dates dates_of(trace& read);
/// By path.
using dated_traces = std::map<std::string, trace_dates>;

bool ran_during(const process_info& process, const detail::run_info& run);

/// An incremental build leaves the traces of earlier builds where they are. If `traces` are of several
/// builds, this makes each build a run, and warns.
void split_into_builds(profile& all, const dated_traces& traces);

/// The start of the note on a pause in the last build that may have been the end of another.
inline constexpr std::string_view pause_note = "read as one build, though no trace ran for ";

/// The id of the run that began last.
std::string latest_run(const profile& all);

} // namespace phasetrace::cli
