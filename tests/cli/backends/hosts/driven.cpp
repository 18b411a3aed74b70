// A compiler for outside tools to profile. Its first argument says what it does.
#include <phasetrace/events.hpp>
#include <phasetrace/profiled_phase.hpp>

#include <csignal>
#include <cstdio>
#include <ctime>
#include <semaphore.h>
#include <string_view>
#include <thread>
#include <unistd.h>

namespace pt = phasetrace;

// Inlined, so that samples name the caller.
__attribute__((always_inline)) inline void spin(std::clock_t milliseconds) {
  for (const std::clock_t end = std::clock() + milliseconds * CLOCKS_PER_SEC / 1000; std::clock() < end;)
    for (volatile int turn = 0; turn < 500'000; turn = turn + 1) {
    }
}

extern "C" void work_inside() { spin(100); }
extern "C" void work_outside() { spin(100); }

namespace {

void alternate() {
  for (int round = 0; round < 3; ++round) {
    work_outside();
    pt::profile_phase("codegen", work_inside);
  }
  work_outside();
}

/// "first" begins, "second" begins on another thread, and they end in that order. Then comes one alone.
void overlap() {
  sem_t second_has_begun, first_has_ended;
  sem_init(&second_has_begun, 0, 0);
  sem_init(&first_has_ended, 0, 0);
  std::thread other;
  pt::record_event("before");
  pt::profile_phase("first", [&] {
    other = std::thread{[&] {
      const pt::profiled_phase guard{"second"};
      sem_post(&second_has_begun);
      sem_wait(&first_has_ended);
      PHASETRACE_PHASE("late", "a.c", 42);
    }};
    sem_wait(&second_has_begun);
    const pt::profiled_phase nested{"nested"};
    pt::record_event("cache/hit");
  });
  sem_post(&first_has_ended);
  other.join();
  { PHASETRACE_PHASE("between"); }
  const pt::profiled_phase guard{"../a b%p"};
}

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view mode = argv[1];
  if (mode == "alternate") {
    alternate();
  } else if (mode == "once") {
    pt::profile_phase("codegen", work_inside);
    work_outside();
  } else if (mode == "overlap") {
    overlap();
  } else {
    const pt::profiled_phase guard{"doomed"};
    work_inside();
    std::puts("in the phase");
    std::fflush(stdout);
    mode == "die" ? std::raise(SIGKILL) : pause();
  }
  std::puts("done");
  return 3;
}
