// Telling runs and builds apart among traces, which hold no run id.
#pragma once

#include <phasetrace/analysis/model/model.hpp>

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

/// By the path of each of a folder's dated traces: when a file was first created there, or 0.
using creation_times = std::map<std::string, std::int64_t>;

/// An incremental build leaves the traces of earlier builds where they are. If `traces` are of several
/// builds, this makes each build a run, and warns.
void split_into_builds(profile& all, const creation_times& traces);

/// The start of the note on a pause in the last build that may have been the end of another.
inline constexpr std::string_view pause_note = "read as one build, though no trace ran for ";

/// The id of the run that began last.
std::string latest_run(const profile& all);

} // namespace phasetrace::cli
