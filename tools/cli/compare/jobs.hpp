// Finding the same job on both sides, and the runs in which it can be compared.
#pragma once

#include "comparison.hpp"
#include "import/input_set.hpp"

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/read/inputs.hpp>

#include <map>

namespace phasetrace::cli {

struct diff_input {
  /// As the user named it.
  std::string path;
  std::vector<detail::input_file> files;
  /// The processes, read without their totals.
  profile read;
  input_options options;
};

struct job_plan {
  /// Unless this is set, every run holds the same jobs.
  bool counts_all_jobs = false;
  /// The files of each run, from the jobs that finished. Empty if no job can be compared.
  both<std::vector<std::vector<detail::input_file>>> runs;
  std::size_t jobs = 0;
  /// The jobs' names, by the paths of their files.
  std::map<std::string, std::string, std::less<>> job_of_file;
  std::vector<job_apart> apart;
  std::vector<std::string> warnings;
};

job_plan plan_jobs(const both<diff_input>& inputs, bool counts_all_jobs);

} // namespace phasetrace::cli
