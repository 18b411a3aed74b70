// Work whose shares of the time are known.
#include "host.hpp"

#include <phasetrace/task.hpp>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <thread>

namespace {

KEPT void sixty() { burn(180); }
KEPT void thirty() { burn(90); }
KEPT void ten() { burn(30); }
KEPT void outside() { burn(100); }
KEPT void adopter() { burn(200); }
KEPT void stranger() { burn(200); }

KEPT void wait_ns(std::int64_t ns) {
  for (const std::int64_t end = now_ns(CLOCK_MONOTONIC) + ns; now_ns(CLOCK_MONOTONIC) < end;) {
  }
}

KEPT void descend(int depth) {
  depth == 0 ? ten() : descend(depth - 1);
  NO_TAIL_CALL;
}

int shares(double rounds) {
  outside();
  {
    const pt::profiled_phase guard{"codegen", "a.c"};
    for (int round = 0; round < rounds; ++round) {
      sixty();
      thirty();
      PHASETRACE_PHASE("inner", "_Z3foov");
      ten();
    }
  }
  PHASETRACE_PHASE("plain");
  outside();
  return 0;
}

/// Each guard is shorter than a period.
int alternating(double seconds) {
  for (const double end = seconds * 1e9; static_cast<double>(now_ns()) < end;) {
    for (int round = 0; round < 100; ++round) {
      pt::profile_phase("short", wait_ns, 50'000);
      pt::profile_phase("long", wait_ns, 150'000);
    }
  }
  return 0;
}

int threads(double /*unused*/) {
  const pt::profiled_phase guard{"optimise", "a.c"};
  std::thread adopting{[from = pt::current_context()] {
    const pt::adopted_context here{from};
    PHASETRACE_PHASE("task");
    adopter();
  }};
  std::thread{stranger}.join();
  adopting.join();
  return 0;
}

int killed(double /*unused*/) {
  const pt::profiled_phase guard{"codegen"};
  sixty();
  return std::raise(SIGKILL);
}

int deep(double depth) {
  pt::profile_phase("codegen", descend, static_cast<int>(depth));
  return 0;
}

/// Counts and does not look at the clock, which would run on while the handler took all the time.
KEPT void count_down(int depth) {
  for (int i = 0; depth == 0 && i < 200'000'000; ++i)
    NO_TAIL_CALL;
  if (depth != 0)
    count_down(depth - 1);
  NO_TAIL_CALL;
}

int deep_count(double depth) {
  pt::profile_phase("codegen", count_down, static_cast<int>(depth));
  return 0;
}

int borrows(double /*unused*/) {
  const pt::profiled_phase guard{"codegen"};
  pt::context other;
  std::thread{[&other] {
    PHASETRACE_PHASE("other thread's");
    other = pt::current_context();
  }}.join();
  const pt::adopted_context here{other};
  thirty();
  std::exit(0);
}

/// Long enough for the thread to be disarmed in between.
int after_idling(double /*unused*/) {
  pt::profile_phase("first", ten);
  outside();
  pt::profile_phase("second", sixty);
  return 0;
}

/// All the work is done after the task has been suspended once, with a phase open inside the profiled one.
int in_task(double /*unused*/) {
  pt::task job;
  std::optional<pt::running_task> here{job};
  const pt::profiled_phase guard{"codegen"};
  PHASETRACE_PHASE("inner");
  here.reset();
  ten();
  here.emplace(job);
  sixty();
  return 0;
}

const bool added = add_mode("shares", shares) && add_mode("alternating", alternating) &&
                   add_mode("threads", threads) && add_mode("killed", killed) && add_mode("deep", deep) &&
                   add_mode("deep-count", deep_count) && add_mode("borrows", borrows) &&
                   add_mode("after-idling", after_idling) && add_mode("in-task", in_task);

} // namespace
