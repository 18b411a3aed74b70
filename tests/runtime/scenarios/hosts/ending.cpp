// ending HOW: finishes three phases, and then ends or hangs inside two more.
#include "host.hpp"
#include "support/symbol.hpp"

#include <phasetrace/phase.hpp>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <string_view>
#include <unistd.h>

#ifndef _WIN32
#include <sys/resource.h>
#endif

int main(int /*argc*/, char** argv) {
  const std::string_view how = argv[1];
#ifndef _WIN32
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
#endif
  PHASETRACE_PHASE("compile", "a.cpp");
  for (int i = 0; i < 3; ++i) {
    PHASETRACE_PHASE("parse");
  }
  PHASETRACE_PHASE("GVN", test::symbol("_Z3foov", "foo()"));
  if (how == "exit")
    std::exit(1);
  if (how == "_exit")
    _exit(1);
  if (how == "abort")
    std::abort();
  if (how == "hang" || how == "stubborn") {
    std::signal(SIGTERM, how == "hang" ? SIG_DFL : SIG_IGN);
    std::puts("hanging");
    std::fflush(stdout);
    sleep(300);
  }
  if (pthread_t worker{}; how == "main-thread-exit") {
    pthread_create(
        &worker, nullptr, [](void*) -> void* { return sleep(300), nullptr; }, nullptr);
    pthread_exit(nullptr);
  }
  if (how == "late")
    usleep(600'000);
#ifdef _WIN32
  if (volatile int* volatile nowhere = nullptr; how == "access-violation")
    *nowhere = 1;
  if (how == "ExitProcess")
    ExitProcess(1);
#endif
  if (how == "SIGSEGV" || how == "SIGINT")
    std::raise(how == "SIGSEGV" ? SIGSEGV : SIGINT);
  if (how != "return")
    kill_this_process();
}
