// Saying where a command is when its time limit has passed.
#pragma once

#include "launch/os/child.hpp"

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/support/result.hpp>

namespace phasetrace::cli {

/// `now` holds the run's open phases. A clang whose phases do not name the cause is ended, so that it says
/// more.
void explain_hang(const result<profile>& now, child_process& command);

} // namespace phasetrace::cli
