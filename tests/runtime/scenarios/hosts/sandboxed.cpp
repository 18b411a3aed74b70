// Enters a sandbox that refuses membarrier, and goes on changing listeners while another thread records.
#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <memory>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <thread>

namespace pt = phasetrace;

int main() {
  PHASETRACE_PHASE("compile");
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{4, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    return 1;

  std::atomic<bool> is_done{false};
  std::atomic<int> late_calls{0};
  unsigned long steps = 0;
  std::thread worker{[&] {
    for (; !is_done; ++steps) {
      PHASETRACE_PHASE("step");
    }
  }};
  for (int round = 0; round < 2000; ++round) {
    const auto has_left = std::make_shared<std::atomic<bool>>(false);
    pt::subscription heard =
        pt::on_phase_begin([&late_calls, has_left](const pt::open_phase&) { late_calls += *has_left; });
    std::this_thread::yield();
    heard.reset();
    *has_left = true;
  }
  is_done = true;
  worker.join();
  std::printf("%lu", steps);
  return late_calls;
}
