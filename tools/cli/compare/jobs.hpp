// Finding the same job on both sides, and the runs in which it can be compared.
#pragma once

#include "comparison.hpp"

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/read/inputs.hpp>

namespace phasetrace::cli {

struct diff_input {
  /// As the user named it.
  std::string path;
  std::vector<detail::input_file> files;
  /// Without totals.
  profile read;
};

struct job_plan {
  /// The files of each run. Every run holds the same jobs, all finished. Empty if there is no such job.
  both<std::vector<std::vector<detail::input_file>>> runs;
  std::size_t jobs = 0;
  std::vector<job_apart> apart;
  std::vector<std::string> warnings;
};

job_plan plan_jobs(const both<diff_input>& inputs);

} // namespace phasetrace::cli
