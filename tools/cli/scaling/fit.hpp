// Fitting a phase's cost to its subjects' sizes. docs/scaling.md gives the method.
#pragma once

#include "growth.hpp"

namespace phasetrace::cli {

/// A fit needs this many sizes that differ clearly. A polynomial also needs this ratio of the largest to the
/// smallest.
inline constexpr std::size_t fewest_sizes = 5;
inline constexpr double narrowest_range = 4;

/// From its points, of which there is at least one, sets its range of sizes, its fit or the reason for
/// none, and its outliers.
void fit_growth(phase_growth& phase);

} // namespace phasetrace::cli
