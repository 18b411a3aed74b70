// Reading the user's paths. The reader is compiled here, once for all subcommands.
#pragma once

#include "input_set.hpp"
#include "measures/measure.hpp"

#include <phasetrace/analysis/model/process_observer.hpp>
#include <phasetrace/support/result.hpp>

#include <string>
#include <vector>

namespace phasetrace::cli {

/// Each includes those before it.
enum class reading { open_phases_only, totals, samples, samples_with_lines };

/// Is given the profile of each process alone, as its file is read.
using process_reader = std::function<void(const profile&)>;

/// `by` and `observer` are as for `read_with_traces`.
result<profile> try_load_profile(const input_set& inputs, reading what, const process_reader& on_process = {},
                                 const measure& by = {}, detail::process_observer* observer = nullptr);

/// Prints the profile's warnings. Throws `bad_input` if there is no profile.
profile load_profile(const input_set& inputs, reading what, const process_reader& on_process = {},
                     const measure& by = {}, detail::process_observer* observer = nullptr);

} // namespace phasetrace::cli
