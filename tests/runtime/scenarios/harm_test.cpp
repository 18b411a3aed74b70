// Hosts that run out of memory, take signals, or change things under the library's feet.
#include "scenario.hpp"

#include <algorithm>
#include <sstream>

using test::host;

#ifndef SANITIZED // A sanitizer has its own allocator.
TEST_CASE_METHOD(test::scenario, "whichever allocation fails, the status and the output stay the same") {
  const bool has_folder = GENERATE(true, false), fails_for_good = GENERATE(false, true);
  const auto run_failing_at = [&](int allocation) {
    std::vector<std::string> variables{"PHASETRACE_REPORT=1",
                                       "PHASETRACE_SAMPLE=1",
                                       "PHASETRACE_LOG=1",
                                       "PHASETRACE_CPU_TIME=1",
                                       "FAIL_AT=" + std::to_string(allocation),
                                       fails_for_good ? "FAIL_ALL=1" : "A=b"};
    variables.insert(variables.end(), environment.begin() + (has_folder ? 0 : 1), environment.end());
    return test::run_in(folder.path(), {host("failing_allocator")}, variables);
  };
  int allocation = 1;
  for (;; ++allocation) {
    const test::outcome ended = run_failing_at(allocation);
    INFO("allocation " << allocation << ": " << ended.err);
    REQUIRE(ended.status == 7);
    REQUIRE(ended.out == "child 4, result 42\n");
    if (!test::contains(ended.err, "[failed]"))
      break;
  }
  CHECK(allocation > 40);
  CHECK(test::read(has_folder ? recordings : folder / "phasetrace-data").dropped.count("damaged_parts") == 0);
}
#endif

TEST_CASE_METHOD(test::scenario, "the host's fork handlers may subscribe, unsubscribe, finalize and log") {
  const test::outcome ended = test::run({host("fork_subscriptions")});
  CHECK(ended.status == 0);
  CHECK(ended.out == "4 2 2 ");
}

TEST_CASE_METHOD(test::scenario, "listeners still come and go safely once a sandbox refuses membarrier") {
  const test::outcome ended = run({host("sandboxed")});
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, "refuses membarrier") == 1);
  CHECK(std::to_string(test::count_of(profile(), "step")) == ended.out);
}

#ifndef THREAD_SANITIZED // It holds a signal back until the next library call, and cannot follow a jump out
                         // of a handler.
namespace {

std::vector<std::string> signalled(const char* how, bool is_listening) {
  std::vector<std::string> command{host("signal_handlers"), how};
  if (is_listening)
    command.emplace_back("listening");
  return command;
}

/// Each call on the timeline lies inside the process, and each node is under its own parent.
void check_is_sound(const pt::profile& all) {
  CHECK(all.warnings.empty());
  CHECK(all.processes.at(0).open.empty());
  const test::timeline calls = test::timeline_of(all);
  CHECK(calls.warnings.empty());
  CHECK(std::all_of(calls.phases.begin(), calls.phases.end(), [&all](const test::timeline::entry& each) {
    return each.start_ns >= 0 && each.end_ns <= all.processes[0].duration_ns;
  }));
  CHECK(std::all_of(all.subjects.begin(), all.subjects.end(), [](const pt::subject_row& row) {
    return row.subject == (row.phase == "after" ? "last" : "signal") ||
           (row.subject.size() == 4 && row.subject[0] == 'f');
  }));
}

} // namespace

TEST_CASE_METHOD(test::scenario,
                 "a thread goes on recording after a signal handler jumps out of the library") {
  run_quietly(signalled("jump", GENERATE(false, true)));
  const pt::profile all = profile();
  check_is_sound(all);
  CHECK(all.dropped.at("jumped_out") > 300);
  CHECK(all.dropped.count("in_signal_handler") + all.dropped.count("misplaced_end") == 0);
  const pt::tree_node& job = test::named(all.tree, "job");
  CHECK(job.count == 3000);
  REQUIRE(job.children.size() == 1);
  CHECK(test::shape(job.children[0].children) == "inner*" + std::to_string(test::count_of(all, "inner")));
  CHECK(test::shape(test::named(all.tree, "afterwards").children) == "after*1000");
}

TEST_CASE_METHOD(test::scenario, "it also goes on when all its later phases are deeper on the stack") {
  for (int attempt = 0; attempt < 5; ++attempt)
    run_quietly(signalled("deeper", false));
  CHECK(test::count_of(profile(), "after") == 5000);
}

TEST_CASE_METHOD(test::scenario,
                 "a thread that jumps out of the library and never returns does not hold up the exit") {
  environment.insert(environment.end(), {"PHASETRACE_SAMPLE=1", "PHASETRACE_SAMPLE_LOG=off"});
  run_quietly(signalled("park", false));
  CHECK(profile().processes.at(0).state == pt::process_state::finished);
}

TEST_CASE_METHOD(test::scenario, "a phase in a handler that interrupts the library is dropped and counted") {
  const bool is_listening = GENERATE(false, true);
  std::uint64_t steps = 0, handlers = 0;
  std::istringstream{run_quietly(signalled("record", is_listening))} >> steps >> handlers;
  const pt::profile all = profile();
  check_is_sound(all);
  CHECK(all.dropped.size() == 1);
  CHECK(all.dropped.at("in_signal_handler") + test::count_of(all, "handler") == handlers);
  CHECK(test::named(all.tree, "step").count == steps);
  CHECK(test::count_of(all, "inner") == 4 * steps);
  CHECK(test::named(all.events, "stepped").count == steps);
}
#endif
