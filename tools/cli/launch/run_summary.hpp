// What `run` prints when the command has ended.
#pragma once

#include "current_run.hpp"
#include "run_settings.hpp"

namespace phasetrace::cli {

struct summary_context {
  const run_settings& settings;
  bool has_other_profiler, is_repeated;
};

void summarise(const current_run& run, const summary_context& context);

} // namespace phasetrace::cli
