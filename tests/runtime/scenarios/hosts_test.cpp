// Hosts that are built, loaded or shut down in awkward ways.
#include "scenario.hpp"

#include <filesystem>

using test::host, test::plugin;

TEST_CASE_METHOD(test::scenario,
                 "hidden plugins from two compilers share the bus, the stack and the recording") {
  const auto [listening, emitting] =
      GENERATE(table<std::string, std::string>({{"listening-gcc", "emitting-clang"},
                                                {"listening-clang", "emitting-gcc"},
                                                {"listening-gcc", "emitting-c-clang"},
                                                {"listening-clang", "emitting-c-gcc"}}));
  if (!std::filesystem::exists(plugin(listening)) || !std::filesystem::exists(plugin(emitting))) {
    test::note_skipped("plugins from two compilers: g++ or clang++ is missing");
    return;
  }
  CHECK(run_quietly({host("plugins"), plugin(listening), plugin(emitting)}) == "2 3 4 unloaded pinned 2 ");
  const pt::profile all = profile();
  CHECK(all.processes.size() == 1);
  CHECK(test::shape(all.tree) == "host*1(after*1 listening plugin*1(emitting plugin*1(callback*1)))");
  CHECK(test::named(all.events, "from plugin").count == 1);

  // With no session in the host, the dispatcher is the plugin's, and the host's first phase is not tracked.
  CHECK(test::run({host("plugins"), plugin(emitting), plugin(listening)}).out == "1 2 pinned unloaded 1 ");
}

TEST_CASE_METHOD(test::scenario, "a plugin of an incompatible version keeps to itself, and warns once") {
  const test::outcome ended = run({host("plugins"), plugin("incompatible"), plugin("incompatible")});
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, "incompatible versions") == 1);
  CHECK(test::shape(profile().tree) == "host*1(after*1 callback*1)");
}

TEST_CASE_METHOD(test::scenario, "constructors, destructors and detached threads are recorded") {
  environment.emplace_back("PHASETRACE_REPORT=1");
  const test::outcome ended = run({host("start_and_exit")});
  CHECK(ended.status == 0);
  CHECK_CONTAINS(ended.err, "static destructor");
  const pt::profile all = profile();
  for (const char* once : {"static constructor", "static destructor", "atexit", "key destructor"})
    CHECK(test::count_of(all, once) == 1);
  CHECK(test::count_of(all, "thread-local destructor") == 2);
  CHECK(test::count_of(all, "detached") > 0);
  CHECK(all.processes.at(0).state == pt::process_state::finished);
  CHECK(all.warnings.empty());
}

TEST_CASE_METHOD(test::scenario, "a session may be destroyed inside its phases") {
  run_quietly({host("lifetimes"), "inside-phases", folder / "own"});
  const pt::profile own = test::read(folder / "own");
  CHECK(test::shape(own.tree) == "outer*1(finished*1 inner*1)");
  CHECK(test::open_phases(own.processes.at(0)) == "outer: > inner:");
  CHECK(test::shape(profile().tree) == "outer*1(finished*1 inner*1(too late*1))");
}

TEST_CASE_METHOD(test::scenario, "a listener may destroy a session that other threads record to") {
  run_quietly({host("lifetimes"), "from-listener", folder / "own"});
  const pt::profile own = test::read(folder / "own");
  CHECK(own.processes.at(0).state == pt::process_state::finished);
  CHECK(test::count_of(own, "last") == 1);
  CHECK(test::count_of(own, "too late") == 0);
}

TEST_CASE_METHOD(test::scenario, "two threads may remove each other's listeners") {
  CHECK(run({host("lifetimes"), "each-other", ""}).status == 0);
}

TEST_CASE_METHOD(test::scenario, "files built in different modes each keep their own behaviour") {
  const test::outcome ended = run({host("mixed_builds")});
  CHECK(ended.status == 0);
  CHECK(ended.out == "3");
  const pt::profile all = profile();
  CHECK(test::shape(all.tree) == "after*1 bare*1(macro*1) catcher*1(crossed*1(macro*1)) full*1(macro*1)");
  CHECK(all.dropped == decltype(all.dropped){{"listener_threw", 1}, {"lost_end", 2}, {"subject_threw", 1}});
}

TEST_CASE_METHOD(test::scenario, "phases that longjmp skips end with their parent") {
  run_quietly({host("long_jump")});
  CHECK(test::shape(profile().tree) == "after*1 compile*1(skipped*1(also skipped*1))");
  CHECK(profile().dropped.at("lost_end") == 2);
  CHECK(profile().processes.at(0).open.empty());
}

TEST_CASE_METHOD(test::scenario, "a subject that throws is contained, and not built when nothing listens") {
  CHECK(test::run({host("throwing_subject")}).out == "0 2");
  const test::outcome ended = run({host("throwing_subject")});
  CHECK(ended.out == "4 2");
  CHECK(test::occurrences(ended.err, "warning") == 1);
  CHECK(test::shape(profile().tree) == "macro*2(guard*2)");
}

TEST_CASE("the variables are read as people type them, and a bad one gets one warning and the default") {
  const test::temporary_folder folder;
  const auto run_with = [](const std::vector<std::string>& variables) {
    return test::run({host("ending"), "return"}, variables);
  };
  for (const std::string off : {"", "0", "OFF", "False", " no\r"})
    CHECK(run_with({"PHASETRACE_REPORT=" + off}).err.empty());
  const test::outcome reported = run_with({"PHASETRACE_REPORT=Yes\r"});
  CHECK_CONTAINS(reported.err, "call tree");
  CHECK(reported.out.empty());

  CHECK(run_with({(test::is_windows ? "USERPROFILE=" : "HOME=") + folder.path(), "PHASETRACE_DIR=~/tree\r",
                  "PHASETRACE_DATA=Tree", "PHASETRACE_GRANULARITY_US=1e3"})
            .err.empty());
  CHECK_FALSE(test::read(folder / "tree").processes.at(0).has_timeline);
  CHECK(test::read(folder / "tree").processes.at(0).granularity_ns == 1'000'000);

  for (const std::string variable :
       {"PHASETRACE_DATA", "PHASETRACE_GRANULARITY_US", "PHASETRACE_REPORT", "PHASETRACE_TIMELINE_MB"}) {
    const test::outcome ended = run_with({"PHASETRACE_DIR=" + folder / variable, variable + "=-5x"});
    CHECK_CONTAINS(ended.err, variable + "=\"-5x\"");
    CHECK(test::occurrences(ended.err, "\n") == 1);
    CHECK(test::read(folder / variable).processes.at(0).granularity_ns == 100'000);
  }
}
