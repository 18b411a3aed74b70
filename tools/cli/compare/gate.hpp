// From a comparison to a gate's decision.
#pragma once

#include "comparison.hpp"

namespace phasetrace::cli {

/// Fractions of the base.
struct gate_limits {
  std::optional<double> total, phase;
};

/// A phase is held to the limit if it has this share of either side's total.
inline constexpr double least_gated_share = 0.005;

enum class gate_outcome { passed, failed, undecided };

constexpr std::string_view name_of(gate_outcome outcome) noexcept {
  constexpr std::string_view names[] = {"passed", "failed", "undecided"};
  return names[static_cast<std::size_t>(outcome)];
}

struct gate_reason {
  /// The sentence is `before`, a name of the user's if there is one, and `after`.
  std::string before, name = {}, after = {};
};

struct gate_decision {
  gate_outcome outcome = gate_outcome::passed;
  /// Why it did not pass.
  std::vector<gate_reason> reasons;
};

/// It fails on what is above a limit beyond the noise, and passes only if nothing may be.
gate_decision check_gate(const comparison& found, const gate_limits& limits);

} // namespace phasetrace::cli
