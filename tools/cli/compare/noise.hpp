// Telling changes from noise. docs/diff.md gives the method.
#pragma once

#include "comparison.hpp"

namespace phasetrace::cli {

/// One quantity's amount in each run of each side.
using run_values = both<std::vector<double>>;

/// A noisy change is `same` if its whole interval is within this fraction of the base.
inline constexpr double same_margin = 0.05;

struct judging {
  /// How repeatable the measure should be, and whether it has to be tested as noisy in these runs.
  repeatability expected = repeatability::noisy;
  bool is_noisy = true;
  /// A noisy change smaller than this amount is not flagged.
  double negligible = 0;
  /// Nor is a change smaller than this amount. Unlike `negligible`, it does not make the verdict `same`.
  double least_flagged = 0;
  /// For times that a machine's drift moves together: the probability of a false alarm in the test of their
  /// ratios. 0 skips that test.
  double drift_risk = 0;
  /// The size of the steps in which the measure moves, if they are large.
  double resolution = 0;
};

/// Whether the runs of each side agree as closely as the measure should.
bool is_repeated(const run_values& values, const judging& rules);

/// Judges a family of quantities that were measured in the same runs. `risk` is the probability that any of
/// the intervals misses the true change.
std::vector<judged_change> judge_together(const std::vector<run_values>& family, double risk,
                                          const judging& rules);

/// The indexes of the runs that `judge_together` leaves out of this quantity as outliers.
both<std::vector<std::size_t>> odd_runs_of(const run_values& values);

/// The number of runs a side after which this quantity's interval should lie within `wanted` of its change.
/// Returns `nullopt` if the noise is unknown, or if more than `most` runs would be needed.
std::optional<std::size_t> runs_needed(const run_values& values, double risk, double wanted,
                                       std::size_t most);

} // namespace phasetrace::cli
