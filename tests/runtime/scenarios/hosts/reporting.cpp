// Recursion, subjects, adopted work, a task, a span, a note, a loss and a phase that is open at exit: all
// that the report shows.
#include "support/symbol.hpp"

#include <phasetrace/events.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/span.hpp>
#include <phasetrace/task.hpp>

#include <chrono>
#include <cstdlib>
#include <thread>

namespace pt = phasetrace;

namespace {

void wait_for(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds{milliseconds}); }

void fold(int depth) {
  PHASETRACE_PHASE("fold", depth % 2 == 0 ? test::symbol("_Z3foov", "foo()") : "bar\x1b[31m");
  wait_for(2 + depth);
  if (depth != 0)
    fold(depth - 1);
}

} // namespace

int main(int argc, char** /*argv*/) {
  PHASETRACE_PHASE("compile", "a.c");
  fold(3);
  // With an argument, there is work to sample.
  for (int i = 0; argc > 1 && i < 200'000'000; ++i)
    asm volatile("");
  std::thread{[from = pt::current_context()] {
    const pt::adopted_context here{from};
    PHASETRACE_PHASE("emit");
    fold(0);
    wait_for(7);
  }}.join();
  pt::task job;
  pt::movable_phase late;
  for (const int milliseconds : {3, 8}) {
    const pt::span header{"header", "a.h"};
    const pt::running_task here{job};
    if (milliseconds == 3)
      late.restart("function", "unnamed");
    else
      late.set_subject("main");
    wait_for(milliseconds);
    if (milliseconds == 8)
      late.end();
  }
  pt::record_note("the linker is not instrumented");
  pt::record_duration("link", -1);
  std::exit(0);
}
