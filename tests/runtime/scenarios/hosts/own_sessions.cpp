// own_sessions CASE [PATH]: a program that has sessions of its own beside the one from the environment.
#include "host.hpp"
#include "support/plugin.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>

#include <cstdio>

#ifndef _WIN32
#include <sys/wait.h>
#endif

namespace pt = phasetrace;

namespace {

void pause_and_finalize(const char* folder) {
  pt::session_options options;
  options.directory = folder;
  const pt::session own{options};
  { PHASETRACE_PHASE("both"); }
  pt::deactivate_sessions();
  { PHASETRACE_PHASE("paused"); }
  pt::finalize_sessions();
  PHASETRACE_PHASE("after");
}

/// The plugin has a session too, and each side switches the other's.
void share_with_plugin(const char* path) {
  static const pt::session own;
  test::plugin{path}.call(
      "plugin_main", +[] {
        std::printf("host:%d ", static_cast<int>(own.is_active()));
        pt::activate_sessions();
        { PHASETRACE_PHASE("resumed"); }
        pt::finalize_sessions();
      });
}

void use_memory() {
  PHASETRACE_PHASE("compile");
  for (const auto& [name, megabytes] :
       {std::pair{"hungry", 32U}, {"below the peak", 16U}, {"above it", 48U}}) {
    const pt::phase guard{name};
    touch_megabytes(megabytes, false);
  }
}

void record_many_subjects() {
  PHASETRACE_PHASE("compile");
  for (int i = 0; i < 60'000; ++i)
    const pt::phase guard{"frugal", std::to_string(i)};
}

#ifndef _WIN32
/// Prints how many phases a forked child has gained since its parent's snapshot.
void snapshot_in_child() {
  const pt::session own;
  { PHASETRACE_PHASE("work"); }
  own.snapshot();
  if (fork() == 0) {
    { PHASETRACE_PHASE("work"); }
    _exit(static_cast<int>(own.snapshot(pt::snapshot_range::since_last).phases.size()));
  }
  int status = 0;
  wait(&status);
  std::printf("%d", WEXITSTATUS(status));
}
#endif

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view wanted = argv[1];
  if (wanted == "pause") {
    pause_and_finalize(argv[2]);
  } else if (wanted == "plugin") {
    share_with_plugin(argv[2]);
  } else if (wanted == "subjects") {
    record_many_subjects();
  } else if (wanted == "memory") {
    use_memory();
#ifndef _WIN32
  } else if (wanted == "fork") {
    snapshot_in_child();
  } else {
    touch_megabytes(128, true);
    execl(argv[0], argv[0], "memory", nullptr);
#endif
  }
}
