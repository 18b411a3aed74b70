// Include this header in any one file of a program, and the PHASETRACE_* variables and `phasetrace run` work.
//
// Recording starts before the program's static constructors and never stops, so static destructors and
// threads that outlive `main` are recorded too. If none of the variables is set, the header does nothing. If
// several files or plugins include it, the first to load does the work. It takes some seconds to compile, so
// give it a file of its own.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/autostart_recording.hpp>
#include <phasetrace/listeners/call_log/autostart.hpp>
#include <phasetrace/runtime/autostart/sampling.hpp>

#include <phasetrace/support/header_end.hpp>
