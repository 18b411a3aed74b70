// Finding a phase that changed, under a machine's drift. A busy machine slows all phases of a run together,
// and by more than many a regression; but it leaves their ratios alone. docs/diff.md gives the method.
#pragma once

#include "noise.hpp"

namespace phasetrace::cli {

/// Moves the near end of a phase's interval away from 0 where it changed against the other phases, and flags
/// it. The far end stays, since a change that all phases share does not show in their ratios. `changes` are
/// those that `judge_together` gave for these times.
void flag_despite_drift(const std::vector<run_values>& times, double risk,
                        std::vector<judged_change>& changes);

} // namespace phasetrace::cli
