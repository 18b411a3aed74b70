// signal_handlers jump|record [listening]: a timer keeps interrupting work that is nearly all inside the
// library.
//
//   jump     The handler ends each job with siglongjmp, as a time-out does.
//   record   The handler has a phase of its own. It prints how many steps and handlers ran.
#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/trace.hpp>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <sys/time.h>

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

void run_until_jump(long patience_us) {
  static unsigned steps = 0;
  if (sigsetjmp(timed_out, 1) != 0)
    return;
  for (start_timer(patience_us, 0);;)
    step(++steps);
}

} // namespace

int main(int argc, char** argv) {
  if (argc > 2)
    pt::on_phase_end([](const pt::finished_phase&) {}).detach();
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
