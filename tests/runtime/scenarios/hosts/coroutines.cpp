// coroutines FOLDER: C++20 coroutines that hand themselves to a pool of threads. By the fake clock, each of
// 50 works 30 us in "parse", 3 us more in being resumed there, and 7 us in "emit".
#include "support/fake_clock.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/task.hpp>

#include <atomic>
#include <coroutine>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace pt = phasetrace;

namespace {

struct job {
  struct promise_type;
  using handle = std::coroutine_handle<promise_type>;

  static inline std::mutex lock;
  static inline std::deque<handle> ready;
  static inline std::atomic<int> unfinished = 50;

  /// Another thread may resume it before this one has left its `running_task`.
  struct yield : std::suspend_always {
    static void await_suspend(handle own) {
      const std::lock_guard guard{lock};
      ready.push_front(own);
    }
  };

  /// The frame, with the task in it, is destroyed while it runs.
  struct promise_type {
    pt::task task;

    static job get_return_object() { return {}; }
    static yield initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() { --unfinished; }
    static void unhandled_exception() {}
  };
};

job compile(int number) {
  PHASETRACE_NAMED_PHASE(guard, "compile");
  test::fake_clock::pass(1000);
  {
    PHASETRACE_PHASE("parse", "header");
    for (int part = 0; part < 30; ++part) {
      PHASETRACE_COUNT("tokens", 2);
      test::fake_clock::pass(500);
      co_await job::yield{};
      test::fake_clock::pass(500);
    }
  }
  test::fake_clock::pass(1000);
  guard.set_subject(std::to_string(number) + ".js", number);
  test::fake_clock::pass(1000);
  {
    PHASETRACE_PHASE("emit");
    test::fake_clock::pass(7000);
  }
  test::fake_clock::pass(1000);
}

void serve() {
  // Each thread has its own fake time, and a task must not go back in it.
  static std::atomic<std::uint64_t> shared_ns = 0;
  for (std::uint64_t turn_ns = 0;;) {
    job::handle next;
    {
      const std::lock_guard guard{job::lock};
      if (job::ready.empty() && job::unfinished == 0)
        return;
      if (job::ready.empty())
        continue;
      next = job::ready.front();
      job::ready.pop_front();
    }
    const std::uint64_t start_ns = shared_ns += 100'000;
    test::fake_clock::pass(start_ns - turn_ns);
    {
      const pt::running_task here{next.promise().task};
      test::fake_clock::pass(100);
      next.resume();
    }
    turn_ns = test::fake_clock::time();
  }
}

} // namespace

int main(int /*argc*/, char** argv) {
  const test::fake_clock clock;
  pt::session_options options;
  options.directory = argv[1];
  const pt::session session{options};
  for (int number = 0; number < 50; ++number)
    compile(number);
  std::vector<std::thread> pool(3);
  for (std::thread& each : pool)
    each = std::thread{serve};
  for (std::thread& each : pool)
    each.join();
  test::fake_clock::pass(1'000'000'000);
}
