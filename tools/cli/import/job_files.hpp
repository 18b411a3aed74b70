// Reading the files that hold jobs.
#pragma once

#include <phasetrace/analysis/model/job_table.hpp>
#include <phasetrace/analysis/read/inputs.hpp>
#include <phasetrace/support/result.hpp>

namespace phasetrace::cli {

struct job_file {
  std::vector<detail::run_jobs> runs;
  std::vector<std::string> notes, warnings;
};

/// It holds one run, which may still go on.
result<job_file> read_manifest(const detail::input_file& input);

/// Each build in the log is a run.
result<job_file> read_ninja_log(const detail::input_file& input);

} // namespace phasetrace::cli
