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
  /// For each side.
  input_options reading = {};
};

/// Fails if either side cannot be read, or if neither has the measure.
result<comparison> compare_paths(const both<std::string>& paths, const compare_options& options);

} // namespace phasetrace::cli
