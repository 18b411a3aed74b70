// autostart.hpp without the log and the sampler: PHASETRACE_DIR, PHASETRACE_REPORT and the variables that say
// what is recorded. It is the least that a compiler needs for `phasetrace run`, and needs no other library.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/runtime/autostart/recording.hpp>

#include <phasetrace/support/header_end.hpp>
