// Every public header and macro, before or after <windows.h>. It is only compiled.
#ifdef WINDOWS_FIRST
#include <windows.h>
// MinGW's C++ library has turned these off, and MSVC's does not.
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#endif

#include <phasetrace/autostart.hpp>
#include <phasetrace/autostart_recording.hpp>
#include <phasetrace/context.hpp>
#include <phasetrace/events.hpp>
#include <phasetrace/export.hpp>
#include <phasetrace/listeners.hpp>
#include <phasetrace/metrics.hpp>
#include <phasetrace/open_phases.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/phasetrace.h>
#include <phasetrace/profile.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/report.hpp>
#include <phasetrace/request_profile.hpp>
#include <phasetrace/scoped_listeners.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/span.hpp>
#include <phasetrace/task.hpp>
#include <phasetrace/trace.hpp>
#include <phasetrace/version.hpp>

#if !defined(WINDOWS_FIRST) && defined(_WINDEF_)
#error "only spdlog may include <windows.h>"
#endif

#include <phasetrace/log.hpp>
#include <phasetrace/profiler.hpp>

#include <windows.h>

int fold(int depth, const char* name);

int fold(int depth, const char* name) {
  PHASETRACE_TRACE_IN("opt", depth, name);
  PHASETRACE_PHASE("alone");
  PHASETRACE_PHASE("with a subject", name);
  PHASETRACE_PHASE("and a size", name, depth);
  PHASETRACE_NAMED_PHASE(guard, "named", name);
  guard.add("folded", 1);
  PHASETRACE_COUNT("visited");
  PHASETRACE_COUNT("nodes", depth);
  PHASETRACE_RETURN(depth + 1);
}

void walk();

void walk() {
  PHASETRACE_TRACE();
  PHASETRACE_FUNCTION();
  PHASETRACE_FUNCTION("a.c", 3);
}
