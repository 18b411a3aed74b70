// What a comparison could not see, what prevents a verdict, and what would help.
#pragma once

#include "jobs.hpp"

#include <set>

namespace phasetrace::cli {

/// Which measures the runs of each side contain, and what they lost.
class run_contents {
public:
  explicit run_contents(measure by) : by_{std::move(by)} {}

  void add_run(std::size_t side, const profile& run);
  /// A measure that all runs have, and that is less noisy than the chosen measure.
  std::optional<measure> better_measure() const;
  /// Adds caveats if some run lacks the measure or lost a part of it, or if the amount outside phases has
  /// grown.
  void add_gaps(comparison& found) const;

private:
  measure by_;
  both<std::vector<measure_list>> measures_;
  both<std::string> unmeasured_;
  both<std::vector<double>> outside_phases_;
  both<std::set<std::string>> losses_;
};

/// Adds the caveats, doubts and advice, and withdraws a verdict that they do not support.
void qualify(comparison& found, const both<diff_input>& inputs, const run_contents& contents);

} // namespace phasetrace::cli
