#include "perf_events.hpp"

#include "catch.hpp"
#include "system.hpp"

#include <cstdint>
#include <linux/perf_event.h>
#include <stdexcept>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace test {
namespace {

bool opens(perf_event event) {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = event == perf_event::cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
  wanted.config = event == perf_event::cycles ? std::uint64_t{PERF_COUNT_HW_CPU_CYCLES}
                                              : std::uint64_t{PERF_COUNT_SW_TASK_CLOCK};
  wanted.sample_period = 1'000'000;
  wanted.exclude_kernel = wanted.exclude_hv = 1;
  const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &wanted, 0, -1, -1, 0));
  return descriptor >= 0 && mmap(nullptr, 1, PROT_READ, MAP_SHARED, descriptor, 0) != MAP_FAILED;
}

} // namespace

// In a child, which can give up its privileges, and whose end closes the event.
bool perf_event_works(perf_event event, perf_user user) {
  constexpr uid_t nobody = 65534;
  const pid_t prober = fork();
  if (prober == 0) {
    if (user == perf_user::unprivileged && geteuid() == 0 && setuid(nobody) != 0)
      _exit(1);
    _exit(opens(event) ? 0 : 1);
  }
  int status = 0;
  if (prober < 0 || waitpid(prober, &status, 0) != prober)
    throw std::runtime_error{"could not run the probe for perf events"};
  return status == 0;
}

bool can_run_perf(const char* what) {
  const char* obstacle = !perf_event_works(perf_event::task_clock) ? ": the kernel forbids perf events"
                         : !has_program("perf")                    ? ": perf is not installed"
                                                                   : nullptr;
  if (obstacle != nullptr)
    note_skipped(std::string{what} + obstacle);
  return obstacle == nullptr;
}

} // namespace test
