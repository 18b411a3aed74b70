// From two paths to their comparison, and from that to a gate's decision.
#pragma once

#include "comparison.hpp"

#include <phasetrace/support/result.hpp>

namespace phasetrace::cli {

/// Fails if either side cannot be read.
result<comparison> compare_paths(const std::string& base_path, const std::string& new_path);

enum class gate { passed, failed, undecided };

/// Whether the total is slower by more than `limit`, a fraction, beyond the noise.
gate check_gate(const comparison& found, double limit);

} // namespace phasetrace::cli
