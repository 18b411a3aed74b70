// The phases of GCC's back end: each pass, on each function.
#pragma once

#include "gcc_headers.hpp"
#include <phasetrace/platform/redirections.hpp>

namespace phasetrace::hooks {

void watch_back_end(detail::os::redirections& planned) noexcept;
/// For GCC's plugin event: the pass is enabled, and is about to run.
void note_pass(const opt_pass& pass) noexcept;

} // namespace phasetrace::hooks
