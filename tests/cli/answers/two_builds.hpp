// A folder with the two sides of a comparison.
#pragma once

#include "traces.hpp"

#include "support/fake_clock.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>

namespace test {

struct two_builds : temporary_folder {
  /// Three runs of one file, whose phase takes about `us`.
  void add(const std::string& side, const std::string& file, long us,
           const std::string& phase = "Frontend") const {
    for (long run = 0; run < 3; ++run)
      write_file(*this / side + "/run-" + std::to_string(run).append("/").append(file) + ".json",
                 clang_trace({span(phase, 0, us + run * us / 200, file)}));
  }

  /// One run, on a clock that only `fake_clock::pass` moves.
  void record(const std::string& side, const std::function<void()>& compile) const {
    const fake_clock clock;
    phasetrace::session_options options;
    options.directory = *this / side;
    const phasetrace::session session{options};
    compile();
  }

  outcome diff(std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"diff", *this / "base", *this / "new"});
    return test::phasetrace(options);
  }

  json diff_json(std::vector<std::string> options = {}) const {
    options.emplace_back("--json");
    const outcome ended = diff(options);
    INFO(ended.err);
    REQUIRE(ended.status < 2);
    return json::parse(ended.out);
  }
};

/// A phase that takes a millisecond, and has so much of the metric `steps`.
inline void take_steps(const char* name, std::int64_t steps, const char* subject = "f") {
  phasetrace::phase guard{name, subject};
  fake_clock::pass(1'000'000);
  guard.add("steps", steps);
}

} // namespace test
