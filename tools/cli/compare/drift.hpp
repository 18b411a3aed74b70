// Finding a phase that changed, despite drift in the machine's speed. A busy machine slows all phases of a
// run together, often by more than a regression does. But it leaves the ratios between phases unchanged.
// docs/diff.md gives the method.
#pragma once

#include "noise.hpp"

namespace phasetrace::cli {

/// For each phase that changed relative to the other phases, flags the phase, and moves the end of its
/// interval that is nearer to 0 away from 0. The far end stays, because a change that all phases share does
/// not show in their ratios. `changes` is the result of `judge_together` for `times`.
void flag_despite_drift(const std::vector<run_values>& times, double risk,
                        std::vector<judged_change>& changes);

} // namespace phasetrace::cli
