// A compiler in outline. Its first argument says what it does, and the others are that mode's.
#include <phasetrace/context.hpp>
#include <phasetrace/phase.hpp>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace {

/// By CPU time, so that a busy machine changes nothing.
void burn(long milliseconds) {
  const auto now_ms = [] {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1'000'000;
  };
  for (const long end = now_ms() + milliseconds; now_ms() < end;)
    for (volatile int turn = 0; turn < 10'000; turn = turn + 1) {
    }
}

void parse(long milliseconds) {
  PHASETRACE_PHASE("parse", "a.c");
  burn(milliseconds);
}

void run_pool(int rounds, bool adopts) {
  for (int round = 0; round < rounds; ++round) {
    parse(4);
    PHASETRACE_PHASE("wait_for_pool");
    const phasetrace::context cause = adopts ? phasetrace::current_context() : phasetrace::context{};
    const auto work = [&](const char* name) {
      const phasetrace::adopted_context adopted{cause};
      const phasetrace::phase guard{name};
      burn(80 / rounds);
    };
    std::thread first{[&] { work("optimise"); }}, second{[&] { work("emit"); }};
    first.join();
    second.join();
  }
}

void instantiate(int depth) {
  PHASETRACE_PHASE("instantiate", "list<" + std::to_string(depth) + '>', depth);
  if (depth < 40)
    return instantiate(depth + 1);
  std::puts("deep");
  std::fflush(stdout);
  pause();
}

} // namespace

int main(int /*count*/, char** arguments) {
  const std::string mode = arguments[1];
  const long amount = arguments[2] != nullptr ? std::atol(arguments[2]) : 0;
  if (mode == "work") {
    parse(amount);
  } else if (mode == "fail") {
    PHASETRACE_PHASE("check", "bad.c");
    std::exit(3);
  } else if (mode == "outside") {
    parse(10);
    burn(amount);
  } else if (mode == "hog") {
    const std::vector<char> memory(static_cast<std::size_t>(amount) << 20U, 1);
    return memory.back() - 1;
  } else if (mode == "_exit") {
    parse(1);
    _exit(0);
  } else if (mode == "exec") {
    parse(30);
    execvp(arguments[2], arguments + 2);
  } else if (mode == "fork") {
    if (fork() == 0) {
      parse(amount);
      _exit(0);
    }
    wait(nullptr);
  } else if (mode == "driver") {
    parse(20);
    PHASETRACE_PHASE("wait_for_child");
    return std::system(arguments[2]) != 0 ? 1 : 0;
  } else if (mode == "pool" || mode == "adopting-pool") {
    run_pool(static_cast<int>(amount), mode != "pool");
  } else if (mode == "beside") {
    PHASETRACE_PHASE("lex");
    std::thread helper{parse, 20};
    burn(150);
    helper.join();
  } else if (mode == "recurse") {
    parse(5);
    PHASETRACE_PHASE("compile", "deep.c");
    instantiate(1);
  } else if (mode == "spread") {
    parse(40);
    PHASETRACE_PHASE("emit", "a.c");
    burn(20);
  }
}
