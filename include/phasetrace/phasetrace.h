// Phases, counters, bus messages and listeners for C99, and for bindings to other languages.
//
// It needs no library. C and C++ code in one process share one bus, and one stack of phases for each thread.
// A program is recorded under `phasetrace run --hook runtime`, or if it is linked with an autostart header.
// With nobody listening, a call costs two loads and a branch. With PHASETRACE_DISABLE, it costs nothing.
//
// Any thread may call any function. Text is UTF-8, and needs to stay valid only during the call.
#pragma once

#include <phasetrace/c/listeners.h>
#include <phasetrace/c/messages.h>
#include <phasetrace/c/phases.h>
