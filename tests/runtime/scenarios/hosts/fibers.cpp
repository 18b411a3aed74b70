// fibers tasks|plain FOLDER: two jobs take turns on one thread. By the fake clock, small.js works 20 ms and
// big.js 200. fibers many FOLDER: 100,000 tasks are suspended, and it prints its peak memory in KB.
#include "peak_memory.hpp"
#include "support/fake_clock.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/task.hpp>

#include <cstdlib>
#include <optional>
#include <string>
#include <ucontext.h>
#include <vector>

namespace pt = phasetrace;

namespace {

struct fiber {
  ucontext_t state;
  pt::task task;
  char stack[1U << 18U];
} small, big;
ucontext_t scheduler;

void work(std::uint64_t ms) { test::fake_clock::pass(ms * 1'000'000); }

void compile_small() {
  PHASETRACE_PHASE("baseline", "small.js");
  work(10);
  swapcontext(&small.state, &scheduler);
  work(10);
}

void compile_big() {
  PHASETRACE_NAMED_PHASE(guard, "optimise", "big.js");
  guard.add("spills", 3);
  work(10);
  swapcontext(&big.state, &scheduler);
  work(80);
  {
    PHASETRACE_PHASE("regalloc");
    work(100);
  }
  work(10);
  guard.add("spills", 4);
}

void take_turns(bool has_tasks) {
  for (const auto& [own, body] : {std::pair{&small, &compile_small}, std::pair{&big, &compile_big}}) {
    getcontext(&own->state);
    own->state.uc_stack = {own->stack, 0, sizeof own->stack};
    own->state.uc_link = &scheduler;
    makecontext(&own->state, body, 0);
  }
  work(1);
  PHASETRACE_PHASE("event loop");
  for (fiber* own : {&small, &big, &small, &big}) {
    work(1);
    std::optional<pt::running_task> here;
    if (has_tasks)
      here.emplace(own->task);
    test::fake_clock::pass(100);
    swapcontext(&scheduler, &own->state);
    test::fake_clock::pass(100);
  }
  work(1);
}

void suspend_many() {
  struct job {
    pt::task task;
    pt::movable_phase phases[3];
  };
  auto& jobs = *new std::vector<job>(100'000);
  for (job& each : jobs) {
    const pt::running_task here{each.task};
    each.phases[0].restart("compile", "some/folder/of/sources/file_" + std::to_string(&each - jobs.data()));
    each.phases[1].restart("optimise");
    each.phases[2].restart("wait for a module");
    PHASETRACE_COUNT("waits");
  }
  print_peak_memory();
  std::cout.flush();
  std::_Exit(0);
}

} // namespace

int main(int /*argc*/, char** argv) {
  const test::fake_clock clock;
  pt::session_options options;
  options.directory = argv[2];
  const pt::session session{options};
  if (std::string{argv[1]} == "many")
    suspend_many();
  take_turns(std::string{argv[1]} == "tasks");
}
