// The phases of cc1's and cc1plus's front ends: functions, templates and constant expressions.
#pragma once

#include "gcc_headers.hpp"
#include <phasetrace/platform/redirections.hpp>

namespace phasetrace::hooks {

void watch_front_end(detail::os::redirections& planned) noexcept;
/// Takes any of GCC's plugin events.
void note_front_end_event(int event, void* data) noexcept;
/// Ends the headers' phases, and the phase of any function that an error left unfinished.
void finish_parsing() noexcept;

} // namespace phasetrace::hooks
