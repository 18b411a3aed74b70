// Stacks that are hard to walk. Each is a phase, and ends in `leaf`.
#include "host.hpp"

#include <alloca.h>
#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <ucontext.h>
#include <vector>

namespace {

KEPT void leaf() { burn(60); }

KEPT void realigned(std::size_t size) {
  alignas(128) char aligned[128];
  void* more = alloca(size);
  asm volatile("" : : "r"(aligned), "r"(more) : "memory");
  leaf();
  NO_TAIL_CALL;
}

KEPT void handler(int /*signal*/) {
  leaf();
  NO_TAIL_CALL;
}

KEPT void signalled(int flags) {
  std::vector<char> stack(std::size_t{256} * 1024);
  const stack_t alternate{stack.data(), 0, stack.size()};
  stack_t before{};
  sigaltstack(&alternate, &before);
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(SIGUSR1, &action, nullptr);
  std::raise(SIGUSR1);
  sigaltstack(&before, nullptr);
}

KEPT void fiber() {
  leaf();
  NO_TAIL_CALL;
}

KEPT void switch_to_fiber() {
  std::vector<char> stack(std::size_t{256} * 1024);
  ucontext_t home, away;
  getcontext(&away);
  away.uc_stack = {stack.data(), 0, stack.size()};
  away.uc_link = &home;
  makecontext(&away, fiber, 0);
  swapcontext(&home, &away);
}

KEPT void through_plugin() {
  void* plugin = dlopen(PLUGIN, RTLD_NOW);
  reinterpret_cast<void (*)(void (*)())>(dlsym(plugin, "plugin_call"))(leaf);
  dlclose(plugin);
}

/// Its caller's return address lies past that function's end.
[[noreturn]] KEPT void never_returns() {
  leaf();
  std::_Exit(0);
}

KEPT void last_call() { never_returns(); }

int stacks(double /*unused*/) {
  pt::profile_phase("realigned", realigned, std::size_t{100});
  pt::profile_phase("signal", signalled, 0);
  pt::profile_phase("alternate stack", signalled, SA_ONSTACK);
#ifndef SANITIZED
  pt::profile_phase("fiber", switch_to_fiber);
#endif
  pt::profile_phase("plugin", through_plugin);
  pt::profile_phase("no return", last_call);
  return 1;
}

/// Calls `int busy(int)` in $LIBRARY for some milliseconds of CPU time.
int library(double milliseconds) {
  auto* const busy = reinterpret_cast<int (*)(int)>(dlsym(dlopen(std::getenv("LIBRARY"), RTLD_NOW), "busy"));
  const pt::profiled_phase guard{"library"};
  for (const std::int64_t end = now_ns() + static_cast<std::int64_t>(milliseconds * 1e6); now_ns() < end;)
    busy(0);
  return 0;
}

[[maybe_unused]] void (*const unused_when_sanitized)() = switch_to_fiber;
const bool added = add_mode("stacks", stacks) && add_mode("library", library);

} // namespace
