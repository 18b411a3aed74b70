// From a comparison to a gate's decision.
#pragma once

#include "comparison.hpp"

namespace phasetrace::cli {

/// Fractions of the base.
struct gate_limits {
  std::optional<double> total, phase;
};

/// The limit for phases applies only to a phase that has at least this share of the total. Both are taken
/// from the side on which they are larger.
inline constexpr double least_gated_share = 0.005;

enum class gate_outcome { passed, failed, undecided };

constexpr std::string_view name_of(gate_outcome outcome) noexcept {
  constexpr std::string_view names[] = {"passed", "failed", "undecided"};
  return names[static_cast<std::size_t>(outcome)];
}

struct gate_reason {
  /// The sentence is `before + name + after`. `name` is the user's text, and may be empty.
  std::string before, name = {}, after = {};
};

struct gate_decision {
  gate_outcome outcome = gate_outcome::passed;
  /// Why the gate did not pass.
  std::vector<gate_reason> reasons;
};

/// The gate fails if a change's whole interval is above its limit. It passes only if every interval is within
/// its limit. Otherwise it is undecided.
gate_decision check_gate(const comparison& found, const gate_limits& limits);

} // namespace phasetrace::cli
