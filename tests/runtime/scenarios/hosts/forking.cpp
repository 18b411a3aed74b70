// Forks, inside a phase, while other threads record and subscribe. Prints how many phases those finished.
#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>

#include <atomic>
#include <cstdio>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace pt = phasetrace;

namespace {

#ifdef SANITIZED
constexpr bool other_threads_may_allocate = false; // A sanitizer's allocator can stay locked in the child.
#else
constexpr bool other_threads_may_allocate = true;
#endif

void run_child(int round, pt::subscription& inherited) {
  if (round % 2 == 0)
    _exit(execl("/bin/true", "true", nullptr));
  inherited.reset(); // Threads that no longer exist were inside it.
  PHASETRACE_PHASE("child");
}

} // namespace

int main() {
  std::atomic<bool> stop{false};
  std::atomic<long> finished{0}, started{0};
  pt::subscription listener =
      pt::on_phase_begin([](const pt::event&) { std::this_thread::yield(); }, "worker");
  const auto work = [&](bool subscribes) {
    for (bool is_first = true; !stop; ++finished, is_first = false) {
      PHASETRACE_PHASE("worker");
      started += is_first ? 1 : 0;
      if (subscribes)
        pt::on_scalar([](const pt::event&) {}).reset();
    }
  };
  auto* first = new std::thread{work, false};
  auto* second = new std::thread{work, other_threads_may_allocate};
  while (started < 2)
    std::this_thread::yield();
  int failures = 0;
  for (int round = 0; round < 40; ++round) {
    pt::movable_phase around = pt::begin_phase("parent");
    const pid_t child = fork();
    if (child == 0) {
      run_child(round, listener);
      around.end();
      _exit(0);
    }
    int status = 1;
    waitpid(child, &status, 0);
    failures += status != 0 ? 1 : 0;
  }
  stop = true;
  for (std::thread* each : {first, second}) {
    each->join();
    delete each;
  }
  std::printf("%ld", finished.load());
  return failures;
}
