// A program's own sessions: beside the environment's, across modules and forks; and memory per phase.
#include "scenario.hpp"

#include <cmath>
#include <filesystem>

using test::host, test::named;

TEST_CASE_METHOD(test::scenario, "a program's sessions and the environment's leave each other alone") {
  environment.insert(environment.end(),
                     {"PHASETRACE_DATA=tree", "PHASETRACE_NAME=job", "PHASETRACE_CPU_TIME=1"});
  run_quietly({host("own_sessions"), "pause", folder / "own"});
  CHECK(test::shape(profile().tree) == "after*1 both*1 paused*1");
  CHECK(profile().tree[0].metrics.size() == 1);
  const pt::profile own = test::read(folder / "own");
  CHECK(test::shape(own.tree) == "both*1");
  CHECK((own.processes.at(0).has_timeline && own.processes[0].session_name.empty()));
  CHECK(own.tree[0].metrics.empty());
}

TEST_CASE_METHOD(test::scenario, "a process that both record to one folder is counted once") {
  run_quietly({host("own_sessions"), "pause", recordings + "/."});
  const pt::profile all = profile();
  CHECK(test::shape(all.tree) == "after*1 both*1 paused*1");
  CHECK_CONTAINS(all.warnings.at(0), "left out *.own.phasetrace");
  std::filesystem::remove(all.processes.at(0).path);
  CHECK(test::shape(profile().tree) == "both*1");
}

TEST_CASE_METHOD(test::scenario, "the functions for all sessions reach those of a hidden plugin") {
  const std::string plugin = test::plugin("session-clang");
  if (!std::filesystem::exists(plugin)) {
    test::note_skipped("sessions in a plugin: clang++ is missing");
    return;
  }
  CHECK(run_quietly({host("own_sessions"), "plugin", plugin}) == "host:0 plugin:0 phases:1");
}

TEST_CASE_METHOD(test::scenario, "the growth of the peak is charged to the phase that raised it") {
  environment.emplace_back("PHASETRACE_MEMORY=1");
  // Linux hands a program the peak of the one that it replaced.
  const bool replaces_larger = GENERATE(false, true) && !test::is_windows;
  run_quietly({host("own_sessions"), replaces_larger ? "memory-after-a-larger-program" : "memory"});
  const pt::profile all = profile();
  const auto megabytes = [](const pt::tree_node& node) {
    return named(node.metrics, "rss_growth_bytes").value.as_double() / (1U << 20U);
  };
  const pt::tree_node& compile = all.tree.at(0);
  CHECK(megabytes(named(compile.children, "hungry")) > 30);
  if (test::is_sanitized) // Shadow memory adds to each figure.
    return;
  CHECK(std::abs(megabytes(named(compile.children, "hungry")) - 32) < 2);
  CHECK(megabytes(named(compile.children, "below the peak")) < 1);
  CHECK(std::abs(megabytes(named(compile.children, "above it")) - 16) < 2);
  CHECK(std::abs(megabytes(compile) - 48) < 2);
}

TEST_CASE_METHOD(test::scenario, "the recording's own memory is charged to no phase") {
  environment.emplace_back("PHASETRACE_MEMORY=1");
  run_quietly({host("own_sessions"), "subjects"});
  const pt::profile all = profile();
  CHECK(std::filesystem::file_size(all.processes.at(0).path) > 6'000'000);
  if (!test::is_sanitized)
    CHECK(named(all.tree.at(0).metrics, "rss_growth_bytes").value.as_integer() < 1'000'000);
}
