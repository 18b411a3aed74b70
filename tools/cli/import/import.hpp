// Reading recordings and traces together into one profile.
#pragma once

#include "input_set.hpp"
#include "measures/measure.hpp"

#include <phasetrace/profile.hpp>

namespace phasetrace::cli {

/// For answers that use no samples, and so need not look at binaries that may be gone.
inline read_options totals_alone() {
  read_options options;
  options.samples = sample_detail::none;
  return options;
}

/// As `read_profile`; and it reads jobs, and the files that are JSON as traces. The profile has no process if
/// all of those were something else. The costs in its `build` are in `by`, and all else is wall time.
result<profile> read_with_traces(const input_set& inputs, read_options options, const measure& by = {},
                                 detail::process_observer* observer = nullptr);

/// The same, but it fails if there is no process and no run, unless one run was asked for.
result<profile> read_some(const input_set& inputs, const read_options& options, const measure& by = {},
                          detail::process_observer* observer = nullptr);

} // namespace phasetrace::cli
