// signal_handlers jump|deeper|park|record [listening]: a timer keeps interrupting work that is nearly all
// inside the library.
//
//   jump     The handler ends each job with siglongjmp, as a time-out does.
//   deeper   The same, once, outside any phase, and with crash handlers like LLVM's.
//   park     Threads are taken out of a listener in that way, and never use the library again.
//   record   The handler has a phase of its own. It prints how many steps and handlers ran.
#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/trace.hpp>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <sys/time.h>
#include <thread>
#include <unistd.h>

namespace pt = phasetrace;

namespace {

sigjmp_buf timed_out;
volatile std::sig_atomic_t handled = 0;

void start_timer(long first_us, long next_us) {
  const itimerval timer{{0, next_us}, {0, first_us}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

/// New subjects, attributes and events take the recorder's longer ways.
void step(unsigned number) {
  const char subject[] = {'f', static_cast<char>('a' + number % 26),
                          static_cast<char>('a' + number / 26 % 26),
                          static_cast<char>('a' + number / 676 % 26), '\0'};
  PHASETRACE_NAMED_PHASE(guard, "step", subject);
  guard.set("name", number % 2 == 0 ? subject : "");
  for (int i = 0; i < 4; ++i) {
    PHASETRACE_PHASE("inner");
  }
  pt::record_event("stepped");
}

/// Deeper on the stack than the jobs' own phases.
__attribute__((noinline)) void afterwards() {
  PHASETRACE_TRACE();
  for (int i = 0; i < 1000; ++i) {
    PHASETRACE_PHASE("after", "last");
  }
}

__attribute__((noinline)) void far_down(int levels) {
  volatile char room[256];
  room[0] = 0;
  levels != 0 ? far_down(levels - 1) : afterwards();
  room[1] = room[0];
}

void run_until_jump(long patience_us) {
  static unsigned steps = 0;
  if (sigsetjmp(timed_out, 1) != 0)
    return;
  for (start_timer(patience_us, 0);;)
    step(++steps);
}

/// The program's session and the profiler both unsubscribe afterwards.
int park_inside_listener() {
  const pt::session own;
  static thread_local sigjmp_buf out;
  static std::atomic<int> started{0}, parked{0};
  std::signal(SIGUSR1, [](int) { siglongjmp(out, 1); });
  for (int count = 1; count <= 40; ++count) {
    std::thread worker{[] {
      if (sigsetjmp(out, 1) == 0)
        for (unsigned steps = 0;; started += ++steps == 100 ? 1 : 0)
          step(steps);
      for (++parked;;)
        pause();
    }};
    while (started != count)
      std::this_thread::yield();
    pthread_kill(worker.native_handle(), SIGUSR1);
    while (parked != count)
      std::this_thread::yield();
    worker.detach();
  }
  return 0;
}

} // namespace

int main(int argc, char** argv) {
  if (argc > 2)
    pt::on_phase_end([](const pt::finished_phase&) {}).detach();
  if (std::string_view{argv[1]} == "park")
    return park_inside_listener();
  if (std::string_view{argv[1]} == "deeper") {
    struct sigaction crash {};
    crash.sa_handler = [](int) { _exit(1); };
    crash.sa_flags = static_cast<int>(SA_NODEFER | SA_RESETHAND | SA_ONSTACK);
    for (const int fatal : {SIGSEGV, SIGTERM})
      sigaction(fatal, &crash, nullptr);
    std::signal(SIGALRM, [](int) { siglongjmp(timed_out, 1); });
    run_until_jump(2000);
    far_down(20);
    return 0;
  }
  if (std::string_view{argv[1]} == "jump") {
    std::signal(SIGALRM, [](int) { siglongjmp(timed_out, 1); });
    for (int job = 0; job < 3000; ++job) {
      PHASETRACE_PHASE("job");
      run_until_jump(20 + job % 90);
    }
    afterwards();
    return 0;
  }
  std::signal(SIGALRM, [](int) {
    PHASETRACE_PHASE("handler", "signal");
    handled = handled + 1;
  });
  unsigned steps = 0;
  for (start_timer(100, 100); handled < 2000;)
    step(++steps);
  start_timer(0, 0);
  std::printf("%u %d", steps, static_cast<int>(handled));
}
