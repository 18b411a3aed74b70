// Like autostart.hpp, but without the call log and the sampler. It supports PHASETRACE_DIR, PHASETRACE_REPORT
// and the variables that choose what is recorded. It is the minimum that a compiler needs for `phasetrace
// run`, and needs no other library.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/runtime/autostart/recording.hpp>

#include <phasetrace/support/header_end.hpp>
