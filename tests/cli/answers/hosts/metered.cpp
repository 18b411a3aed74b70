// metered THREADS EXTRA_STEPS: a deterministic compiler, whose pass "fold" takes more steps if asked.
// metered PLACE STEPS more: it takes the steps in a phase that calls `exit`, on a `thread` with no phase, or
// `last`. metered pages: phases that touch a known number of new pages.
#include <phasetrace/events.hpp>
#include <phasetrace/listeners.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/task.hpp>

#include <atomic>
#include <cstdlib>
#include <optional>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

void work(long steps);
void library_pass(long steps);

namespace {

namespace pt = phasetrace;

void compile_function(long size, long extra_steps) {
  const std::string name = "f" + std::to_string(size);
  {
    pt::phase guard{"parse"};
    work(100 * size);
    guard.set_subject(name, size);
  }
  const pt::profiled_phase guard{"fold", pt::subject{name, size}};
  work(20'000 + extra_steps);
  pt::record_event("folded", {{"name", name}});
  PHASETRACE_COUNT("blocks");
  PHASETRACE_PHASE("schedule", name, size);
  work(size * size);
}

void take_turns() {
  pt::task phases;
  std::optional<pt::phase> guard;
  for (int turn = 0; turn < 2; ++turn) {
    work(5000);
    const pt::running_task here{phases};
    if (turn == 0)
      guard.emplace("task");
    work(1000);
    if (turn == 1)
      guard.reset();
  }
}

void compile(long thread_count, long extra_steps) {
  // Its work differs from run to run, and is not the compiler's.
  const pt::subscription listening = pt::on_event([](const pt::event&) { work(getpid() % 1000); });
  std::atomic<long> next{1};
  std::vector<std::thread> pool(static_cast<std::size_t>(thread_count));
  for (std::thread& each : pool)
    each = std::thread{[&] {
      for (long at = 0; (at = next++) <= 40;)
        compile_function(10 * at, extra_steps);
    }};
  for (std::thread& each : pool)
    each.join();
  PHASETRACE_PHASE("link");
  take_turns();
  library_pass(3000);
}

void work_at_the_edge(const std::string& place, long steps) {
  library_pass(100'000);
  if (place == "exit") {
    PHASETRACE_PHASE("give up");
    work(steps);
    std::exit(0);
  }
  place == "thread" ? std::thread{work, steps}.join() : work(steps);
}

void touch_pages(const char* phase, long count, void (*inside)() = nullptr) {
  const long page = sysconf(_SC_PAGESIZE);
  const auto size = static_cast<std::size_t>(count * page);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, size, MADV_NOHUGEPAGE);
  const pt::phase guard{phase};
  for (long at = 0; at < count; ++at)
    static_cast<volatile char*>(memory)[at * page] = 1;
  if (inside != nullptr)
    inside();
}

} // namespace

int main(int argc, char** argv) {
  if (argc == 3) {
    compile(std::strtol(argv[1], nullptr, 10), std::strtol(argv[2], nullptr, 10));
    return 0;
  }
  if (argc == 4) {
    work_at_the_edge(argv[1], std::strtol(argv[2], nullptr, 10));
    return 0;
  }
  touch_pages("outer", 1000, [] { touch_pages("inner", 2000); });
  std::thread{[] { touch_pages("thread", 3000); }}.join();
  if (fork() == 0)
    touch_pages("child", 4000);
  wait(nullptr);
}
