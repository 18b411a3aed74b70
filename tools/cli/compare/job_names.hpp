// Naming jobs so that the same job has the same name in every run.
#pragma once

#include "jobs.hpp"

#include <tuple>

namespace phasetrace::cli {

struct job_name {
  /// Empty for a trace.
  std::string program;
  /// What it works on: a recording's input files, or a trace's path within its run.
  std::vector<std::string> inputs;

  std::string text() const;
  bool operator<(const job_name& other) const {
    return std::tie(program, inputs) < std::tie(other.program, other.inputs);
  }
};

/// A name for each process, in the order of `diff_input::read.processes`.
both<std::vector<job_name>> name_jobs(const both<diff_input>& inputs);

} // namespace phasetrace::cli
