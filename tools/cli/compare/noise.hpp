// Telling changes from noise. docs/diff.md gives the method.
#pragma once

#include "comparison.hpp"

namespace phasetrace::cli {

/// One quantity's amount in each run.
using run_values = both<std::vector<double>>;

/// A noisy change is `same` when all of its interval is within this.
inline constexpr double same_margin = 0.05;

struct judging {
  /// What the measure should be, and whether the runs bear that out.
  repeatability expected = repeatability::noisy;
  bool is_noisy = true;
  /// A noisy change that is smaller is not flagged.
  double negligible = 0;
  /// Nor is this, though it is not `same` for that.
  double least_flagged = 0;
  /// For a family of times that a machine's drift moves together: the risk to spend on their ratios.
  double drift_risk = 0;
  /// The steps in which the measure moves, if they are large.
  double resolution = 0;
};

/// Whether the runs of each side agree as closely as the measure should.
bool is_repeated(const run_values& values, const judging& rules);

/// Judges quantities that were measured in the same runs. The chance that any of the intervals misses the
/// truth is `risk`.
std::vector<judged_change> judge_together(const std::vector<run_values>& family, double risk,
                                          const judging& rules);

/// The places of the runs that `judge_together` leaves out of this quantity as outliers.
both<std::vector<std::size_t>> odd_runs_of(const run_values& values);

/// The runs a side after which this one quantity's interval should lie within `wanted` of its change. Nothing
/// if its noise is unknown, or it would take more than `most`.
std::optional<std::size_t> runs_needed(const run_values& values, double risk, double wanted,
                                       std::size_t most);

} // namespace phasetrace::cli
