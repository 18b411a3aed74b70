// fibers tasks|plain FOLDER: two jobs take turns on one thread. By the fake clock, small.js works 20 ms and
// big.js 200. fibers many FOLDER: 100,000 tasks are suspended, and it prints its peak memory in KB.
#include "host.hpp"
#include "support/fake_clock.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/task.hpp>

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#ifndef _WIN32
#include <ucontext.h>
#endif

namespace pt = phasetrace;

namespace {

#ifdef _WIN32
class fiber {
public:
  void start(void (*body)()) {
    static void* const first = ConvertThreadToFiber(nullptr);
    scheduler_ = first;
    body_ = body;
    own_ = CreateFiber(
        0, [](void* self) { static_cast<fiber*>(self)->body_(), static_cast<fiber*>(self)->yield(); }, this);
  }
  void resume() { SwitchToFiber(own_); }
  void yield() { SwitchToFiber(scheduler_); }

private:
  void (*body_)();
  void *own_, *scheduler_;
};
#else
class fiber {
public:
  void start(void (*body)()) {
    getcontext(&own_);
    own_.uc_stack = {stack_, 0, sizeof stack_};
    own_.uc_link = &scheduler_;
    makecontext(&own_, body, 0);
  }
  void resume() { swapcontext(&scheduler_, &own_); }
  void yield() { swapcontext(&own_, &scheduler_); }

private:
  ucontext_t own_, scheduler_;
  char stack_[1U << 18U];
};
#endif

struct compile_job : fiber {
  pt::task task;
} brief, big;

void work(std::uint64_t ms) { test::fake_clock::pass(ms * 1'000'000); }

void compile_small() {
  PHASETRACE_PHASE("baseline", "small.js");
  work(10);
  brief.yield();
  work(10);
}

void compile_big() {
  PHASETRACE_NAMED_PHASE(guard, "optimise", "big.js");
  guard.add("spills", 3);
  work(10);
  big.yield();
  work(80);
  {
    PHASETRACE_PHASE("regalloc");
    work(100);
  }
  work(10);
  guard.add("spills", 4);
}

void take_turns(bool has_tasks) {
  brief.start(compile_small);
  big.start(compile_big);
  work(1);
  PHASETRACE_PHASE("event loop");
  for (compile_job* own : {&brief, &big, &brief, &big}) {
    work(1);
    std::optional<pt::running_task> here;
    if (has_tasks)
      here.emplace(own->task);
    test::fake_clock::pass(100);
    own->resume();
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
