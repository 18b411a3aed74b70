// kill_anywhere FILE [tasks]: records without pause, and keeps in FILE how many steps it has finished.
#include "host.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/span.hpp>
#include <phasetrace/task.hpp>

#include <cstdio>
#include <string>
#include <unistd.h>

int main(int argc, char** argv) {
  volatile std::uint64_t* const finished = map_counter(argv[1]);
  PHASETRACE_PHASE("compile", "a.cpp");
  std::puts("started");
  std::fflush(stdout);
  for (std::uint64_t step = 0; argc > 2 && step < 1'000'000; *finished = ++step) {
    const phasetrace::span header{"header", "a.h"};
    phasetrace::task job;
    phasetrace::movable_phase guard;
    {
      const phasetrace::running_task here{job};
      guard.restart("step");
      PHASETRACE_COUNT("steps");
    }
    const phasetrace::running_task here{job};
    guard.set_subject("function" + std::to_string(step / 2));
    guard.end();
  }
  // New subjects make the tables grow, and long properties make the timeline turn its pages.
  const std::string padding(1000, 'x');
  for (std::uint64_t step = 0; step < 100'000; *finished = ++step) {
    PHASETRACE_NAMED_PHASE(guard, "step", "function" + std::to_string(step / 2));
    guard.set("padding", padding);
    PHASETRACE_PHASE("inner");
  }
  sleep(300);
}
