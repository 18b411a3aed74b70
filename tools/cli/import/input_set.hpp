// From what the user asked to read to the files that are read.
#pragma once

#include <phasetrace/analysis/read/inputs.hpp>
#include <phasetrace/support/result.hpp>

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace phasetrace::cli {

/// The options that every subcommand has for reading.
struct input_options {
  bool only_latest = false;
  std::vector<std::string> subject_keys = {}, symbol_folders = {};
  /// For a comparison with traces whose headers are gone.
  bool takes_headers_as_spelled = false;
};

struct input_set {
  detail::input_listing listing;
  input_options options = {};
  /// Set if the files hold one run that is wanted, and perhaps others.
  std::optional<std::string> only_run = {};
  /// The builds in Ninja's logs during which the traces of that run were written.
  std::set<std::string> logged_runs = {};
  /// The recordings, traces and logs that `only_latest` left out.
  std::vector<std::string> earlier = {};
  /// On how the latest was chosen.
  std::vector<std::string> notes = {};
};

/// A path may be a pipe, or `-` for standard input. For `only_latest` it reads every file once.
result<input_set> list_inputs(const std::vector<std::string>& paths, const input_options& options = {});

} // namespace phasetrace::cli
