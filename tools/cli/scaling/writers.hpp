// The growth of phases, for a terminal and for a program.
#pragma once

#include "growth.hpp"

namespace phasetrace::cli {

/// `top` is the number of rows in each list, or 0 for all.
std::string scaling_as_text(const build_growth& found, std::size_t top, std::size_t width);
std::string scaling_as_json(const build_growth& found);

/// The phase's exponent, its exponential growth, or the reason why it has no fit, in words.
std::string describe_growth(const phase_growth& phase);

} // namespace phasetrace::cli
