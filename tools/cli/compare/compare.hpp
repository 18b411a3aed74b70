// From two paths to their comparison.
#pragma once

#include "comparison.hpp"
#include "import/input_set.hpp"

namespace phasetrace::cli {

struct compare_options {
  /// As the user typed it.
  std::string metric;
  /// Whether the jobs that only one side has are compared too.
  bool counts_all_jobs = false;
  /// Whether to compare in the other measures that were recorded too, each of which reads the files again.
  bool in_all_measures = false;
  /// For each side.
  input_options reading = {};
};

/// The first is in the measure that was asked for. Fails if either side cannot be read, or if neither has
/// that measure.
result<std::vector<comparison>> compare_paths(const both<std::string>& paths, const compare_options& options);

} // namespace phasetrace::cli
