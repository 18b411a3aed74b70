// Telling changes of time from noise. docs/diff.md gives the method.
#pragma once

#include "comparison.hpp"

namespace phasetrace::cli {

/// One quantity's nanoseconds in each run.
using timings = both<std::vector<double>>;

/// A change is `same` when all of its interval is within this.
inline constexpr double same_margin = 0.05;

/// Judges quantities that were timed in the same runs. The chance that any of the intervals misses the truth
/// is `risk`. A change of less than `negligible_ns` is not flagged.
std::vector<time_change> judge_together(const std::vector<timings>& family, double risk,
                                        double negligible_ns);

/// The runs a side after which this one quantity's interval should lie within `wanted` of its change. Nothing
/// if its noise is unknown, or it would take more than a thousand.
std::optional<std::size_t> runs_needed(const timings& times, double risk, double wanted);

} // namespace phasetrace::cli
