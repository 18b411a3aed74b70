// tracing-hazards HAZARD PLUGIN: the cases that need a process of their own.
#include "../../../support/plugin.hpp"

#include <phasetrace/log.hpp>
#include <phasetrace/trace.hpp>

#include <spdlog/sinks/base_sink.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <thread>
#include <unistd.h>

#ifndef _WIN32
#include <sys/wait.h>
#endif

namespace pt = phasetrace;

int run_bare();
int sum_without_tracing(int a, int b);

namespace {

constexpr auto say = pt::traced("say", [](const char* /*text*/) {});

struct traces_outside_main {
  traces_outside_main() { say_if_asked("constructor"); }
  ~traces_outside_main() { say_if_asked("destructor"); }

  static void say_if_asked(const char* text) {
    if (std::getenv("TRACE_STATICS") != nullptr)
      say(text);
  }
} const outside_main;

void dce(int size) { PHASETRACE_TRACE_IN("opt.dce", size); }

void parse() {
  PHASETRACE_TRACE_IN("parser");
  dce(12345);
}

std::atomic<bool> has_logged{false}, is_released{true};

void log_from_detached_thread() {
  std::thread{[] {
    for (;; has_logged = true)
      say("thread");
  }}.detach();
  while (!has_logged)
    std::this_thread::yield();
}

#ifdef _WIN32
int pipe(int* ends) { return _pipe(ends, 4096, 0); }
#else
/// Holds its lock until `is_released`.
struct locking_sink final : spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    dprintf(STDERR_FILENO, "%.*s\n", static_cast<int>(message.payload.size()), message.payload.data());
    has_logged = true;
    while (!is_released)
      usleep(1000);
  }
  void flush_() override {}
};

pt::subscription log_to_locking_sink() {
  pt::log_options options;
  options.logger = std::make_shared<spdlog::logger>("own", std::make_shared<locking_sink>());
  return pt::log_calls(options);
}

bool child_can_log() {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    say("child");
    _exit(0);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

int fork_while_logging(int children) {
  const pt::subscription log = log_to_locking_sink();
  std::atomic<bool> is_done{false};
  std::thread other{[&] {
    while (!is_done)
      say("thread");
  }};
  while (!has_logged)
    std::this_thread::yield();
  while (children != 0 && child_can_log())
    --children;
  is_done = is_released = true;
  other.join();
  return children;
}
#endif

int log_to_closed_pipe() {
  int ends[2];
  if (pipe(ends) != 0 || close(ends[0]) != 0 || dup2(ends[1], STDERR_FILENO) < 0)
    return 1;
  errno = EDOM;
  say("nobody reads this");
  return errno == EDOM && std::puts("alive") >= 0 ? 0 : 1;
}

/// The plugin is the first to use the tracer, so the tracer's state is the plugin's.
int trace_through_plugin(const char* path) {
  const test::plugin loaded{path};
  loaded.call("configure");
  const pt::subscription log = pt::log_calls();
  pt::traced("host", [&loaded] { loaded.call("in_plugin", 12345); })();
  loaded.unload();
  say("after");
  return 0;
}

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view hazard = argv[1];
#ifndef _WIN32
  if (hazard == "fork")
    return fork_while_logging(20);
  if (hazard == "stuck")
    return is_released = false, fork_while_logging(1);
#endif
  if (hazard == "pipe")
    return log_to_closed_pipe();
  if (hazard == "plugin")
    return trace_through_plugin(argv[2]);
  if (hazard == "bare")
    return run_bare();
  if (hazard == "disabled")
    return sum_without_tracing(1, 2) == 3 ? 0 : 1;
  hazard == "exit" ? log_from_detached_thread() : parse();
}
