// Hosts that end badly, or that share a name, a folder or a process id.
#include "scenario.hpp"

#include <csignal>
#include <cstring>
#include <deque>
#include <random>
#include <thread>

using test::host;

TEST_CASE_METHOD(test::scenario,
                 "however a process ends, finished phases are counted and open ones are named") {
#ifdef _WIN32
  const auto [how, status] =
      GENERATE(table<std::string, int>({{"exit", 1},
                                        {"_exit", 1},
                                        {"ExitProcess", 1},
                                        {"abort", 3},
                                        {"access-violation", static_cast<int>(0xC0000005)},
                                        {"TerminateProcess", test::killed}}));
#else
  const auto [how, status] = GENERATE(table<std::string, int>({{"exit", 1},
                                                               {"_exit", 1},
                                                               {"abort", 128 + SIGABRT},
                                                               {"SIGSEGV", 128 + SIGSEGV},
                                                               {"SIGINT", 128 + SIGINT},
                                                               {"SIGKILL", test::killed}}));
#endif
  CAPTURE(how);
  CHECK(run({host("ending"), how}).status == status);
  const pt::profile all = profile();
  CHECK(all.processes.at(0).state == (how == "exit" ? pt::process_state::finished : pt::process_state::died));
  CHECK(test::shape(all.tree) == "compile*1(GVN*1 parse*3)");
  CHECK(test::open_phases(all.processes[0]) == "compile:a.cpp > GVN:foo()");
  CHECK(test::named(all.phases, "GVN").incomplete == 1);
  CHECK(test::named(all.phases, "parse").incomplete == 0);
  CHECK(test::sum_of_self_times(all) == test::named(all.phases, "compile").total_ns);
  CHECK(all.warnings.empty());
  CHECK_CONTAINS(test::text_report(all), "compile  [incomplete]");
  CHECK(test::occurrences(test::chrome_trace(all), "\"incomplete\":true") == 2);
}

namespace {

int kill_count() {
  const char* given = std::getenv("KILLS");
  return given != nullptr ? std::stoi(given) : 200;
}

std::uint64_t steps_before_a_kill(const test::scenario& setting, const std::vector<std::string>& arguments,
                                  std::mt19937& random) {
  const std::string counter = setting.folder / "counter";
  test::write_file(counter, std::string(8, '\0'));
  std::vector<std::string> command{host("kill_anywhere"), counter};
  command.insert(command.end(), arguments.begin(), arguments.end());
  test::child victim{command, setting.environment};
  victim.wait_for_output("started");
  std::this_thread::sleep_for(std::chrono::microseconds{random() % 4000});
  victim.kill();
  REQUIRE(victim.finish().status == test::killed);
  std::uint64_t finished = 0;
  std::memcpy(&finished, test::read_file(counter).data(), sizeof finished);
  return finished;
}

} // namespace

TEST_CASE("a kill at any instant loses nothing of tasks, spans, counts and late subjects") {
  std::mt19937 random{2026};
  for (int round = 0; round < kill_count(); ++round) {
    CAPTURE(round);
    const test::scenario setting;
    const std::uint64_t finished = steps_before_a_kill(setting, {"tasks"}, random);
    const pt::profile all = setting.profile();
    REQUIRE((all.warnings.empty() && all.dropped.empty() && test::timeline_of(all).warnings.empty()));
    std::uint64_t named_late = 0, counted = 0;
    for (const pt::subject_row& row : all.subjects)
      named_late += row.phase == "step" ? row.count : 0;
    for (const pt::phase_row& row : all.phases)
      counted += row.metrics.empty() ? 0 : static_cast<std::uint64_t>(row.metrics[0].self.as_integer());
    for (const std::uint64_t count :
         {test::count_of(all, "step"), test::count_of(all, "header"), named_late, counted})
      REQUIRE((count == finished || count == finished + 1));
    REQUIRE(all.processes.at(0).suspended.size() <= 1);
    REQUIRE(test::sum_of_self_times(all) == test::named(all.phases, "compile").total_ns);
  }
}

TEST_CASE("a kill at any instant loses no finished phase") {
  std::mt19937 random{2024};
  for (int round = 0; round < kill_count(); ++round) {
    CAPTURE(round);
    const test::scenario setting;
    const std::uint64_t finished = steps_before_a_kill(setting, {}, random);
    const pt::profile all = setting.profile();
    const test::timeline kept = test::timeline_of(all);
    REQUIRE((all.warnings.empty() && all.dropped.empty() && kept.warnings.empty()));
    for (const char* name : {"step", "inner"}) {
      const auto on_timeline = std::count_if(kept.phases.begin(), kept.phases.end(),
                                             [name](const auto& each) { return each.name == name; });
      for (const std::uint64_t count : {test::count_of(all, name), static_cast<std::uint64_t>(on_timeline)})
        REQUIRE((count == finished || count == finished + 1));
    }
    const std::string function = "function" + std::to_string(finished / 2);
    std::string deepest = "compile:a.cpp > step:";
    deepest.append(function).append(" > inner:").append(function);
    const std::string open = test::open_phases(all.processes.at(0));
    REQUIRE((!open.empty() && open == deepest.substr(0, open.size())));
    REQUIRE(test::sum_of_self_times(all) == test::named(all.phases, "compile").total_ns);
  }
}

TEST_CASE_METHOD(test::scenario, "a process is running until it is killed, even before it is waited for") {
  test::child hanging{{host("ending"), "hang"}, environment};
  hanging.wait_for_output("hanging");
  CHECK(profile().processes.at(0).state == pt::process_state::running);
  hanging.kill();
  for (int tries = 0; tries < 5000 && profile().processes[0].state == pt::process_state::running; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  CHECK(profile().processes[0].state == pt::process_state::died);
}

TEST_CASE_METHOD(test::scenario, "parallel jobs with one name, and exec with one pid, overwrite nothing") {
  environment.emplace_back("PHASETRACE_NAME=job");
  std::vector<std::string> command{host("exec_chain")};
  if (!test::is_windows)
    command.emplace_back("again");
  std::deque<test::child> jobs;
  while (jobs.size() * command.size() < 64)
    jobs.emplace_back(command, environment);
  for (test::child& job : jobs) {
    const test::outcome ended = job.finish();
    INFO(ended.err);
    REQUIRE(ended.err.empty());
    REQUIRE(ended.status == 0);
  }
  CHECK(test::files_in(recordings).size() == 64);
  CHECK(test::count_of(profile(), "job") == 64);
}

TEST_CASE("a recording has the arguments that the program was given, whatever they hold") {
  std::mt19937 random{18};
  const std::string pieces[] = {" ", "\t", "\"", "\\", "a", "größe", "日本", "😀", "'", "%"};
  for (int round = 0; round < 3; ++round) {
    const test::scenario setting;
    std::vector<std::string> command{host("ending"), "return"};
    command.resize(200);
    for (std::size_t added = 0; added < 800; ++added)
      command[2 + random() % (command.size() - 2)] += pieces[random() % std::size(pieces)];
    setting.run_quietly(command);
    CHECK(setting.profile().processes.at(0).command == command);
  }
}

TEST_CASE_METHOD(test::scenario, "a folder and a name may be in any script, and a path may be long") {
  const std::string deep = folder / ("größe 日本 😀/" + std::string(200, 'a') + '/' + std::string(200, 'b'));
  const std::string name = GENERATE("Übersetzung", "a/b\\c:d?e*\"<f>|", "aux.c", "COM1.x");
  const test::outcome ended =
      test::run({host("ending"), "return"}, {"PHASETRACE_DIR=" + deep, "PHASETRACE_NAME=" + name});
  CHECK_EMPTY(ended.err);
  const pt::profile all = test::read(folder.path());
  CHECK(all.processes.at(0).session_name == name);
  CHECK(all.processes[0].path.substr(0, all.processes[0].path.rfind('/')) == deep);
  CHECK(test::count_of(all, "parse") == 3);
}

TEST_CASE_METHOD(test::scenario, "a recording holds the command line, and no environment") {
  environment.emplace_back("API_TOKEN=very-secret");
  run_quietly({host("ending"), "return"});
  const std::string bytes = test::read_file(test::files_in(recordings).at(0));
  CHECK(test::contains(bytes, "scenario-ending"));
  CHECK_FALSE(test::contains(bytes, "very-secret"));
}
