// Work on stacks that have no room for a signal. Each has a guard page below it.
#include "host.hpp"

#include <csignal>
#include <sys/mman.h>
#include <ucontext.h>
#include <vector>

namespace {

stack_t guarded_stack(std::size_t size) {
  constexpr std::size_t page = 4096;
  char* block = static_cast<char*>(
      mmap(nullptr, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(block, page, PROT_NONE);
  return {block + page, 0, size};
}

/// It calls nothing, since the loader's lazy binding would itself take more stack than there is.
KEPT void spin() {
  for (int i = 0; i < 10'000'000; ++i)
    asm volatile("");
}

void handle_on_alternate_stack(double size) {
  const stack_t alternate = guarded_stack(static_cast<std::size_t>(size));
  sigaltstack(&alternate, nullptr);
  struct sigaction action {};
  action.sa_handler = [](int) {
    // With the kernel's frame, this leaves no room for another.
    volatile char used[2500];
    used[0] = used[sizeof used - 1] = 0;
    spin();
    NO_TAIL_CALL;
  };
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
}

int spin_in_and_out_of_handler() {
  for (int round = 0; round < 10; ++round) {
    burn(10);
    raise(SIGUSR1);
  }
  return 0;
}

const bool has_small_stacks = add_mode("small-alternate",
                                       [](double size) {
                                         handle_on_alternate_stack(size);
                                         const pt::profiled_phase guard{"compile"};
                                         return size > 4096 ? spin_in_and_out_of_handler() : (burn(20), 0);
                                       }) &&
                              add_mode("late-alternate",
                                       [](double size) {
                                         const pt::profiled_phase guard{"compile"};
                                         handle_on_alternate_stack(size);
                                         // The next sample notices it, and on a busy machine may be late.
                                         burn(100);
                                         return spin_in_and_out_of_handler();
                                       }) &&
                              add_mode("stale-alternate",
                                       [](double size) {
                                         std::vector<char> reused(static_cast<std::size_t>(size), 'x');
                                         const stack_t alternate{reused.data(), 0, reused.size()};
                                         sigaltstack(&alternate, nullptr);
                                         const pt::profiled_phase guard{"compile"};
                                         burn(20);
                                         return reused == std::vector<char>(reused.size(), 'x') ? 0 : 1;
                                       }) &&
                              add_mode("small-fiber", [](double size) {
                                const pt::profiled_phase guard{"compile"};
                                static ucontext_t scheduler, fiber;
                                const stack_t room = guarded_stack(static_cast<std::size_t>(size));
                                for (const std::int64_t end = now_ns() + 100'000'000; now_ns() < end;) {
                                  getcontext(&fiber);
                                  fiber.uc_stack = room;
                                  fiber.uc_link = &scheduler;
                                  makecontext(&fiber, spin, 0);
                                  swapcontext(&scheduler, &fiber);
                                }
                                return 0;
                              });

} // namespace
