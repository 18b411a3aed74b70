// Hosts that would notice a sampler with bad manners. Each prints what went wrong, if anything.
#include "host.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <iterator>
#include <poll.h>
#include <string>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

volatile std::sig_atomic_t signals_seen = 0;

void count_signal(int /*signal*/) { signals_seen = signals_seen + 1; }

// Before the sampler starts.
__attribute__((constructor(101))) void take_urgent_signal() { std::signal(SIGURG, count_signal); }

int expect(bool holds, const char* otherwise) {
  if (!holds)
    std::puts(otherwise);
  return holds ? 0 : 1;
}

int waits(double /*unused*/) {
  const pt::profiled_phase guard{"io"};
  int interrupted = 0;
  for (int round = 0; round < 1000; ++round) {
    errno = EDOM;
    for (int i = 0; i < 300'000 + round * 397 % 100'000; ++i)
      NO_TAIL_CALL;
    interrupted += errno != EDOM ? 1 : 0;
    const timespec pause{0, 100'000};
    interrupted +=
        (round % 2 == 0 ? ppoll(nullptr, 0, &pause, nullptr) : nanosleep(&pause, nullptr)) != 0 ? 1 : 0;
  }
  return expect(interrupted == 0, "a wait was interrupted, or errno changed");
}

int own_signals(double /*unused*/) {
  const pt::profiled_phase guard{"work"};
  burn(50);
  std::raise(SIGURG);
  if (signals_seen != 1)
    return expect(false, "the host did not get exactly its own SIGURG");
  std::signal(SIGPROF, count_signal);
  const itimerval once{{0, 0}, {0, 20'000}};
  setitimer(ITIMER_PROF, &once, nullptr);
  burn(100);
  return expect(signals_seen == 2, "the host did not get exactly its own SIGPROF");
}

bool has_trigger() {
  const auto contents = [](const char* path) {
    std::ifstream file{path};
    return std::string{std::istreambuf_iterator<char>{file}, {}};
  };
  std::string found = contents("/proc/self/maps");
  for (int descriptor = 0; descriptor < 300; ++descriptor) {
    char target[64] = {};
    if (readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), target, sizeof target - 1) > 0)
      found += target;
  }
  return found.find("[perf_event]") != std::string::npos || !contents("/proc/self/timers").empty();
}

int undisturbed(double /*unused*/) {
  std::signal(SIGURG, count_signal);
  burn(50);
  return expect(signals_seen == 0 && !has_trigger(), "the sampler is still running");
}

int become_undisturbed() {
  unsetenv("PHASETRACE_SAMPLE");
  unsetenv("PHASETRACE_DIR");
  return execl("/proc/self/exe", "host", "undisturbed", nullptr);
}

int children(double /*unused*/) {
  const pt::profiled_phase guard{"parent"};
  burn(20);
  int failed = expect(has_trigger(), "the parent has no trigger");
  for (int kind = 0; kind < 3; ++kind) {
    if (fork() == 0) {
      if (kind == 2)
        pt::profile_phase("child", [] { burn(50); });
      std::exit(kind == 0 ? undisturbed(0) : kind == 1 ? become_undisturbed() : 0);
    }
    int state = 0;
    wait(&state);
    failed += state;
  }
  {
    PHASETRACE_PHASE("after");
    burn(50);
  }
  return failed != 0 ? 1 : become_undisturbed();
}

/// Gives every number, the sampler's too, to a file that must stay open and empty.
int closes_all(double /*unused*/) {
  const pt::profiled_phase guard{"work"};
  const int own = open("/tmp", O_TMPFILE | O_RDWR, 0600);
  for (int descriptor = own + 1; descriptor < 200; ++descriptor)
    dup2(own, descriptor);
  burn(100);
  std::thread{[] { pt::profile_phase("thread", [] {}); }}.join();
  const pid_t child = fork();
  bool is_intact = true;
  for (int descriptor = own; descriptor < 200; ++descriptor) {
    struct stat found {};
    is_intact &= fstat(descriptor, &found) == 0 && found.st_size == 0;
  }
  int state = 0;
  if (child == 0)
    _exit(is_intact ? 0 : 1);
  wait(&state);
  return expect(is_intact && state == 0, "a descriptor of the host's was touched");
}

int blocks(double /*unused*/) {
  sigset_t all;
  sigfillset(&all);
  int awaited = 0;
  std::thread waiter{[&all, &awaited] {
    sigprocmask(SIG_BLOCK, &all, nullptr);
    const timespec patience{0, 200'000'000};
    sigtimedwait(&all, nullptr, &patience);
    burn(20);
    awaited = sigtimedwait(&all, nullptr, &patience);
  }};
  usleep(100'000);
  pt::profile_phase("armed", [&waiter] { waiter.join(); });
  if (awaited > 0)
    return expect(false, "a thread that waits for signals got the sampler's");
  sigprocmask(SIG_BLOCK, &all, nullptr);
  burn(10);
  for (int i = 0; i < 2; ++i)
    pt::profile_phase("work", [] { burn(20); });
  sigpending(&all);
  return expect(sigismember(&all, SIGURG) == 0, "a signal is pending");
}

const bool added = add_mode("waits", waits) && add_mode("own-signals", own_signals) &&
                   add_mode("undisturbed", undisturbed) && add_mode("children", children) &&
                   add_mode("closes-all", closes_all) && add_mode("blocks", blocks);

} // namespace
