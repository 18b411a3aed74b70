// Compiled to assembly by a test. A guard that makes g++ take the user's work for cold has it optimised for
// size.
#include <phasetrace/events.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/trace.hpp>

#include <string>

namespace pt = phasetrace;

std::string before();
void after();
extern volatile unsigned long sink;

__attribute__((noinline)) static void users_work() {
  for (int i = 0; i < 100; ++i)
    sink = sink + 1;
}

#define GUARDED(name, ...)                                                                                   \
  void name(int wanted) {                                                                                    \
    if (wanted != 0) {                                                                                       \
      const std::string text = before();                                                                     \
      before();                                                                                              \
      {                                                                                                      \
        __VA_ARGS__;                                                                                         \
        for (int i = 0; i < 1500; ++i)                                                                       \
          users_work();                                                                                      \
      }                                                                                                      \
      after();                                                                                               \
    }                                                                                                        \
    after();                                                                                                 \
  }

GUARDED(by_macro, PHASETRACE_PHASE("a", text))
GUARDED(by_guard, const pt::phase guard{"a"})
GUARDED(by_movable, const auto guard = pt::begin_phase("a", "b"))
GUARDED(by_profiled, const pt::profiled_phase guard{"a", "b"})
GUARDED(by_context, const pt::adopted_context here{pt::current_context()})
GUARDED(by_event, pt::record_event("a"))
GUARDED(by_trace, PHASETRACE_TRACE(wanted))
GUARDED(by_note, pt::trace_event("a {}", wanted))
GUARDED(by_wrapper, pt::traced("a", after)())
