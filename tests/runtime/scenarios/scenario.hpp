// Running one of the host programs with a folder to record to.
#pragma once

#include "support/catch.hpp"
#include "support/profiles.hpp"
#include "support/system.hpp"

namespace pt = phasetrace;

namespace test {

#ifdef SANITIZED
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

inline std::string plugin(const std::string& name) { return SCENARIO_DIR "/" + name + PLUGIN_SUFFIX; }
inline std::string host(const std::string& name) { return SCENARIO_DIR "/scenario-" + name; }

struct scenario {
  temporary_folder folder;
  std::string recordings = folder / "prof";
  /// The sanitizers must let the hosts die as they mean to.
  std::vector<std::string> environment{
      "PHASETRACE_DIR=" + recordings, "PHASETRACE_GRANULARITY_US=0", "ASAN_OPTIONS=handle_segv=0",
      "TSAN_OPTIONS=handle_segv=0:halt_on_error=1:atexit_sleep_ms=0:report_thread_leaks=0"};

  outcome run(const std::vector<std::string>& command) const { return test::run(command, environment); }

  /// For a host that should end well and print no warning. Returns its output.
  std::string run_quietly(const std::vector<std::string>& command) const {
    const outcome ended = run(command);
    CHECK(ended.err.empty());
    REQUIRE(ended.status == 0);
    return ended.out;
  }

  pt::profile profile() const { return read(recordings); }
};

inline void check_unharmed(const outcome& ended, std::size_t warnings) {
  INFO(ended.err);
  CHECK(ended.status == 7);
  CHECK(ended.out == "result");
  CHECK(occurrences(ended.err, "\n") == warnings);
  CHECK(occurrences(ended.err, "phasetrace: warning: ") == warnings);
}

inline void check_keeps_what_it_had(const pt::profile& all) {
  CHECK(all.warnings.empty());
  CHECK(timeline_of(all).warnings.empty());
  CHECK(count_of(all, "before") == 10);
  CHECK(all.dropped.at("write_failed") > 0);
  CHECK(all.processes.at(0).state == pt::process_state::finished);
}

} // namespace test
