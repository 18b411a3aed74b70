// Fitting a phase's cost to its subjects' sizes. docs/scaling.md gives the method.
#pragma once

#include "growth.hpp"

namespace phasetrace::cli {

/// A fit needs at least `fewest_sizes` clearly different sizes. A polynomial fit also needs the largest size
/// to be at least `narrowest_range` times the smallest.
inline constexpr std::size_t fewest_sizes = 5;
inline constexpr double narrowest_range = 4;

/// Sets the phase's range of sizes, its outliers, and its fit or the reason why there is no fit. The phase
/// must have at least one point.
void fit_growth(phase_growth& phase);

} // namespace phasetrace::cli
