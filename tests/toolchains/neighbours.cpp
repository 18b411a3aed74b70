// Every public header and macro, among the macros that widely used headers define. It is only compiled.
#include <complex.h>
#include <err.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <termios.h>

// Any use of these is an error. After the first, by header: X11, Qt, <windows.h>, assertions, Perl, curses.
// NOLINTBEGIN
#define TAKEN static_assert(false);
#define None TAKEN
#define Bool TAKEN
#define Status TAKEN
#define Success TAKEN
#define Always TAKEN
#define True TAKEN
#define False TAKEN
#define signals TAKEN
#define slots TAKEN
#define emit TAKEN
#define foreach TAKEN
#define forever TAKEN
#define min(...) TAKEN
#define max(...) TAKEN
#define near TAKEN
#define far TAKEN
#define small TAKEN
#define interface TAKEN
#define ERROR TAKEN
#define DEBUG TAKEN
#define check(...) TAKEN
#define verify(...) TAKEN
#define require(...) TAKEN
#define ensure(...) TAKEN
#define warn TAKEN
#define die TAKEN
#define clear(...) TAKEN
#define erase(...) TAKEN
#define move(...) TAKEN
// NOLINTEND

#include <phasetrace/autostart.hpp>
#include <phasetrace/autostart_recording.hpp>
#include <phasetrace/context.hpp>
#include <phasetrace/events.hpp>
#include <phasetrace/export.hpp>
#include <phasetrace/listeners.hpp>
#include <phasetrace/log.hpp>
#include <phasetrace/metrics.hpp>
#include <phasetrace/open_phases.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/profile.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/profiler.hpp>
#include <phasetrace/report.hpp>
#include <phasetrace/scoped_listeners.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/trace.hpp>

#if !defined(slots) || !defined(min) || !defined(move)
#error "the host's macros must come back"
#endif

// A compiler has its own names for these, which <elf.h> and <link.h> would break.
#if defined(PT_LOAD) || defined(EM_X86_64) || defined(ElfW)
#error "the library must not include <elf.h>"
#endif

int fold(int depth, const char* name);

int fold(int depth, const char* name) {
  PHASETRACE_TRACE_IN("opt", depth, name);
  // clang-format off
  PHASETRACE_PHASE("one"); PHASETRACE_PHASE("on the same line", name, depth);
  // clang-format on
  PHASETRACE_NAMED_PHASE(guard, "named", name);
  guard.add("folded", 1);
  PHASETRACE_RETURN(depth + 1);
}
