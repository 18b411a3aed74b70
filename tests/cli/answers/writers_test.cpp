// The traces that other tools write, and the ways in which they reach the command.
#include "traces.hpp"

#include <filesystem>

using phasetrace::profile;
using test::span, test::named, test::outcome, test::read_text;

namespace {

/// An `X` event with further members.
std::string event(const std::string& name, long start, long length, const std::string& members) {
  return R"({"ph":"X","name":")" + name + R"(","ts":)" + std::to_string(start) + R"(,"dur":)" +
         std::to_string(length) + ',' + members + '}';
}

/// Collects each track's phases, and fails unless they nest and come in the order that they ended.
struct nested_tracks final : phasetrace::timeline_visitor {
  std::map<std::uint32_t, std::vector<std::pair<std::int64_t, std::int64_t>>> tracks;
  std::int64_t total_ns = 0;
  bool nests = true;

  void on_phase(const phasetrace::timeline_phase& phase) override {
    for (const auto& [start, end] : tracks[phase.thread])
      nests &= end <= phase.start_ns || (start >= phase.start_ns && end <= phase.end_ns);
    tracks[phase.thread].emplace_back(phase.start_ns, phase.end_ns);
    total_ns += phase.end_ns - phase.start_ns;
  }
};

} // namespace

TEST_CASE("events that overlap in part keep their full time, and their parent its own") {
  const profile all = read_text(test::bare_trace({span("build", 0, 12'000), span("merged", 1000, 165),
                                                  span("wait", 1200, 9000), span("slow.cc", 1150, 10'000)}));
  CHECK(test::shape(all.tree) == "build*1(merged*1 slow.cc*1(wait*1))");
  CHECK((named(all.phases, "slow.cc").total_ns == 10'000'000 &&
         named(all.phases, "slow.cc").self_ns == 1'000'000));
  CHECK(named(all.phases, "merged").self_ns == 165'000);
  CHECK(
      (named(all.phases, "build").total_ns == 12'000'000 && named(all.phases, "build").self_ns == 1'850'000));
  CHECK(all.dropped.empty());
  CHECK_CONTAINS(all.notes.at(0), "overlap in part for 15.0 us");
}

TEST_CASE("any events on one thread keep their time, and are exported on tracks where they nest") {
  test::noise random{2};
  const test::temporary_folder folder;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<std::string> events;
    std::vector<std::int64_t> lengths;
    for (int at = 0; at < 12; ++at) {
      // In steps of 2 us, so that no overlap is a rounding error.
      lengths.push_back(2 + 2 * static_cast<long>(30 * random.uniform()));
      events.push_back(
          span(std::to_string(at), 2 * static_cast<long>(40 * random.uniform()), lengths.back()));
    }
    test::write_file(folder / "a.json", test::bare_trace(events));
    const profile all = test::read_traces(folder / "a.json");
    std::int64_t sum_ns = 0;
    for (std::size_t at = 0; at < lengths.size(); ++at) {
      const phasetrace::phase_row& row = named(all.phases, std::to_string(at));
      REQUIRE((row.total_ns == 1000 * lengths[at] && row.self_ns >= 0));
      sum_ns += row.total_ns;
    }
    REQUIRE(
        (test::sum_of_self_times(all) == all.thread_ns && all.processes[0].in_phases_ns == all.thread_ns));
    nested_tracks seen;
    all.processes[0].read_timeline(seen);
    REQUIRE((seen.nests && seen.total_ns == sum_ns));
  }
}

TEST_CASE("what is dropped or cut is given in time too") {
  const std::string bad = GENERATE("null", "\"n/a\"", "\"\"", "-3", "true", "[1]");
  INFO(bad);
  const profile all = read_text(test::bare_trace(
      {span("outer", 0, 100), span("inner", 90, 11), event("lost", 5, 2000, R"("tid":7,"pid":)" + bad),
       event("lost", 5, 1000, R"("pid":7,"tid":null)"), R"({"ph":"X","pid":7,"name":"undated","dur":500})"}));
  CHECK(test::shape(all.tree) == "outer*1(inner*1)");
  CHECK(all.processes.size() == 1);
  CHECK(all.dropped == std::map<std::string, std::uint64_t>{{"invalid_events", 3}});
  CHECK_CONTAINS(all.notes.at(0), "dropped hold 3.50 ms");
  CHECK_CONTAINS(all.notes.at(1), "1.00 us were cut");
}

TEST_CASE("a process with a name needs no number") {
  const profile all =
      read_text(test::bare_trace({span("host", 0, 9), event("kernel", 0, 5, R"("pid":"gpu")"),
                                  R"({"ph":"M","name":"process_name","pid":"gpu","args":{"name":"GPU"}})"}));
  CHECK((all.processes.size() == 2 && all.dropped.empty()));
}

TEST_CASE("an asynchronous end finds its beginning in its own process, and then in any") {
  const auto mark = [](char type, const std::string& name, int pid, long at,
                       const std::string& id = R"("id":1)") {
    return R"({"ph":")" + std::string{type} + R"(","name":")" + name + R"(","pid":)" + std::to_string(pid) +
           R"(,"ts":)" + std::to_string(at) + ',' + id + '}';
  };
  const profile all = read_text(test::bare_trace(
      {mark('b', "across", 1, 0), mark('e', "across", 9, 50), mark('b', "own", 1, 0), mark('b', "own", 2, 10),
       mark('e', "own", 1, 11), mark('e', "own", 2, 40), mark('S', "older", 1, 0), mark('F', "older", 2, 7),
       mark('b', "local", 1, 0, R"("id2":{"local":1})"), mark('e', "local", 2, 5, R"("id2":{"local":1})")}));
  CHECK(named(all.time_spans, "across").sum.as_integer() == 50'000);
  CHECK(named(all.time_spans, "own").min.as_integer() == 11'000);
  CHECK(named(all.time_spans, "older").sum.as_integer() == 7000);
  CHECK(all.dropped == std::map<std::string, std::uint64_t>{{"lost_end", 1}, {"misplaced_end", 1}});
  CHECK(all.processes.size() == 2);
}

TEST_CASE(
    "Bazel's critical path counts once, its main thread waits, and an action is the subject inside it") {
  const profile all = read_text(test::bare_trace(
      {event("Launch Blaze", -20, 20, R"("cat":"build phase marker","pid":1,"tid":30)"),
       event("evaluate", 0, 510'000, R"("cat":"general information","pid":1,"tid":30)"),
       event("Compiling a.cc", 1000, 500'000,
             R"("cat":"action processing","pid":1,"tid":41,"args":{"target":"//:a"})"),
       event("subprocess.run", 2000, 490'000, R"("cat":"local","pid":1,"tid":41)"),
       event("", 10, 5, R"("cat":"package creation","pid":1,"tid":42)"),
       event("action 'Compiling a.cc'", 1000, 500'000, R"("cat":"critical path component","pid":1,"tid":0)"),
       R"({"ph":"C","name":"action count","pid":1,"tid":30,"ts":0,"args":{}})"}));
  CHECK(all.thread_ns == 1'010'025'000);
  CHECK(named(all.phases, "evaluate").waiting_ns == 500'005'000);
  CHECK(test::subject(all, "Compiling a.cc", "//:a").total_ns == 500'000'000);
  CHECK(test::subject(all, "subprocess.run", "Compiling a.cc").self_ns == 490'000'000);
  CHECK(named(all.time_spans, "action 'Compiling a.cc'").count == 1);
  CHECK(all.dropped.empty());
}

TEST_CASE("the subjects of CMake, tsc and LDC are found") {
  const test::temporary_folder folder;
  const auto traced = [&folder](const std::vector<std::string>& command, const std::string& trace) {
    REQUIRE(test::run_in(folder.path(), command).status == 0);
    return test::read_traces(folder / trace);
  };
  test::write_file(folder / "a.cmake", "\nexecute_process(COMMAND true)\n");
  CHECK(test::subject(traced({"cmake", "--profiling-format=google-trace", "--profiling-output=cmake.json",
                              "-P", "a.cmake"},
                             "cmake.json"),
                      "execute_process", "COMMAND true at " + folder / "a.cmake:2")
            .count == 1);

  if (const std::string tsc = BINARY_DIR "/oracles/node_modules/.bin/tsc"; std::filesystem::exists(tsc)) {
    test::write_file(folder / "a.ts", "export const a = 1;\n");
    CHECK(test::subject(traced({tsc, "a.ts", "--noCheck", "--lib", "es5", "--generateTrace", "tsc"}, "tsc"),
                        "createSourceFile", "a.ts")
              .count == 1);
  } else {
    test::note_skipped("tsc is not installed, so its trace was not read");
  }

  if (!test::has_program("ldc2"))
    return test::note_skipped("ldc2 is not installed, so its trace was not read");
  test::write_file(folder / "d/unit.d", "int twice(int x) { return 2 * x; }\n");
  const profile all =
      traced({"ldc2", "-c", "-ftime-trace", "-ftime-trace-granularity=0", "-od=d", "d/unit.d"}, "d");
  CHECK(test::subject(all, "Codegen func", "unit.twice").count == 1);
  CHECK(test::subject(all, "Sema3: Module", "unit").count == 1);
  CHECK(all.processes.at(0).start_ns > 1'700'000'000'000'000'000);
  CHECK_FALSE(test::contains(test::phasetrace({"report", folder / "d"}).out, "front"));
}

TEST_CASE("a subject is under a usual key, or under the one that the user names") {
  const test::temporary_folder folder;
  const std::string path = folder / "a.json";
  test::write_file(path,
                   test::bare_trace({event("typeck", 0, 9, R"("args":{"arg1":"x","arg0":"main"})"),
                                     event("fetch", 10, 8, R"("args":{"detail":"d","data":{"url":"a.js"}})"),
                                     event("relate", 20, 7, R"("args":{"type.id":42})")}));
  const test::json subjects = test::json::parse(
      test::phasetrace({"report", path, "--json", "--subject-key", "data.url", "--subject-key", "type.id"})
          .out)["subjects"];
  CHECK(subjects.with("phase", "typeck")["subject"].text == "main");
  CHECK(subjects.with("phase", "fetch")["subject"].text == "a.js");
  CHECK(subjects.with("phase", "relate")["subject"].text == "42");
  CHECK_CONTAINS(
      test::phasetrace({"export", "--format", "chrome", "-o", "-", path, "--subject-key", "data.url"}).out,
      "a.js");
  CHECK_CONTAINS(test::phasetrace({"report", path, "--subject-key", "File"}).err,
                 "no trace event has \"File\"");
}

TEST_CASE("lld's trace is found in a folder, and shown as a link") {
  const test::temporary_folder folder;
  test::write_file(folder / "a.c", "int main(void) { return 0; }\n");
  REQUIRE(test::shell_in(folder, "clang-14 -c -flto=thin -ftime-trace a.c && "
                                 "clang-14 -fuse-ld=lld-14 -flto=thin -Wl,--time-trace a.o -o app")
              .status == 0);
  const profile all = test::read_traces(folder.path());
  CHECK((all.warnings.empty() && all.processes.size() == 2 &&
         all.processes[0].run_id == all.processes[1].run_id));
  CHECK(named(all.build.files, folder / "app.time-trace").is_link);
  CHECK_CONTAINS(test::phasetrace({"report", folder.path()}).out, ", linking ");
  const std::string alone = test::phasetrace({"report", folder / "app.time-trace"}).out;
  CHECK((test::contains(alone, "took the most") && !test::contains(alone, "front")));
}

TEST_CASE("a trace may be compressed, and any input may come through a pipe") {
  const test::temporary_folder folder;
  std::vector<std::string> events;
  events.reserve(5000);
  for (long at = 0; at < 5000; ++at) // More than one block of the reader.
    events.push_back(span("parse", 10 * at, 7, "file" + std::to_string(at)));
  test::write_file(folder / "a.json", test::bare_trace(events));
  REQUIRE(test::shell_in(folder, "mkdir in && gzip -c a.json >in/command.profile.gz && gzip -k a.json && "
                                 "head -c 9000 a.json.gz >in/cut && mkfifo in/fifo")
              .status == 0);
  for (const char* script :
       {"phasetrace report --json in", "phasetrace report --json a.json a.json.gz",
        "phasetrace report --json - <a.json", "cat a.json.gz | phasetrace report --json --latest /dev/stdin",
        "(sleep 0.1; cat a.json >in/fifo) & phasetrace report --json in/fifo",
        "cat a.json | phasetrace export --format chrome -o - - | phasetrace report --json -"}) {
    INFO(script);
    CHECK(test::json::parse(test::shell_in(folder, script).out)["thread_ns"].integer == 35'000'000);
  }
  const outcome cut = test::shell_in(folder, "phasetrace report in/cut");
  CHECK((cut.status == 0 && test::contains(cut.err, "in/cut: the trace is cut short")));
  std::string damaged = test::read_file(folder / "a.json.gz");
  damaged[damaged.size() - 6] ^= 1;
  CHECK_CONTAINS(test::phasetrace({"report", "-"}, damaged).err, "-: its gzip data is damaged");
  CHECK_CONTAINS(test::phasetrace({"report", "-"}, "").err, "-: the file is empty");

  REQUIRE(
      test::run({test::ending, "return"}, {"PHASETRACE_DIR=" + folder / "prof", "PHASETRACE_DATA=timeline"})
          .status == 0);
  const outcome piped = test::shell_in(folder, "cat prof/* | phasetrace export --format speedscope -o - -");
  CHECK((piped.err.empty() &&
         piped.out == test::shell_in(folder, "phasetrace export --format speedscope -o - prof").out));
}

TEST_CASE("a trace that does not fit in memory is refused with that cause") {
  const test::temporary_folder folder;
  const outcome ended = test::shell_in(
      folder,
      R"(( printf '[{"ph":"X","name":"'; head -c 70000000 /dev/zero | tr '\0' a ) >a.json; ulimit -v 100000; phasetrace report a.json)");
  CHECK(ended.status == 2);
  CHECK_CONTAINS(ended.err, "a.json: there is not enough memory");
}
