// What the options of `run` do to the command.
#include "support/command.hpp"

#include <csignal>
#include <set>

using test::ending, test::outcome, test::phasetrace;

TEST_CASE("--sample and --log set their variables, and never take the next word") {
  const test::temporary_folder folder;
  const auto variables = [&folder](std::vector<std::string> words,
                                   const std::vector<std::string>& given = {}) {
    words.insert(words.begin(), {test::command, "run", "-o", folder.path()});
    words.insert(words.end(),
                 {"sh", "-c", R"(printf %s "$PHASETRACE_SAMPLE|$PHASETRACE_SAMPLE_LOG|$PHASETRACE_LOG")"});
    return test::run(words, given).out;
  };
  CHECK(variables({}) == "||");
  CHECK(variables({"--sample"}) == "1|warn|");
  CHECK(variables({"--sample=ALL", "--log"}) == "all|warn|1");
  CHECK(variables({"--sample", "--"}, {"PHASETRACE_SAMPLE_LOG=info"}) == "1|info|");
  CHECK(variables({"--log=-opt.dce,opt.*"}) == "||-opt.dce,opt.*");
}

TEST_CASE("--log makes a traced program log its calls") {
  const test::temporary_folder folder;
  const char* const traced = BINARY_DIR "/bin/example-tracing";
  const std::string logged = test::run({traced}, {"PHASETRACE_LOG=1"}).err;
  REQUIRE_FALSE(logged.empty());
  CHECK_CONTAINS(phasetrace({"run", "-o", folder.path(), "--log", traced}).err, logged);
}

TEST_CASE("--cpu-time, --memory and --granularity reach the recording") {
  const test::temporary_folder folder;
  phasetrace(
      {"run", "-o", folder.path(), "--cpu-time", "--memory", "--granularity", "2.5", ending, "return"});
  const test::json report = test::json_from("report", folder.path());
  CHECK(report["tree"].at(0)["own_metrics"]["cpu_ns"].integer > 0);
  CHECK(report["tree"].at(0)["own_metrics"].has("rss_growth_bytes"));
  CHECK(report["processes"].at(0)["granularity_ns"].integer == 2500);
}

TEST_CASE("each repeat is a run of its own, and reads a file on stdin from its start") {
  const test::temporary_folder folder;
  test::write_file(folder / "input", "source;");
  const outcome ended = test::run(
      {"sh", "-c", R"("$0" run -o "$1" --repeat 3 -- sh -c 'cat; "$0" return; "$0" return' "$2" <"$1/input")",
       test::command, folder.path(), ending});
  CHECK(ended.status == 0);
  CHECK(ended.out == "source;source;source;");
  CHECK_CONTAINS(ended.err, "run 3 of 3 took");
  CHECK(test::occurrences(ended.err, "phasetrace: 2 processes") == 1);
  const test::json processes = test::json_from("report", folder.path())["processes"];
  std::multiset<std::string> runs;
  for (const test::json& process : processes.items)
    runs.insert(process["run_id"].text);
  CHECK(runs.size() == 6);
  for (const std::string& id : runs)
    CHECK(runs.count(id) == 2);
}

TEST_CASE("repeats stop at a failure, and at an interrupt that the command survives") {
  const test::temporary_folder folder;
  const outcome failed = phasetrace({"run", "-o", folder.path(), "--repeat", "5", "--", "sh", "-c",
                                     R"(echo ran; [ -e "$0" ] && exit 7; : >"$0")", folder / "mark"});
  CHECK(std::pair{failed.status, failed.out} == std::pair{7, std::string{"ran\nran\n"}});

  test::child launcher{{test::command, "run", "-o", folder.path(), "--repeat", "5", "--", "sh", "-c",
                        "trap 'exit 0' TERM; echo waiting; while :; do sleep 0.05; done"}};
  launcher.wait_for_output("waiting");
  launcher.signal(SIGTERM);
  const outcome interrupted = launcher.finish();
  CHECK(interrupted.out == "waiting\n");
  CHECK_CONTAINS(interrupted.err, "interrupted; no more runs");
}

TEST_CASE("under nohup, a hang-up does not stop the repeats") {
  const test::temporary_folder folder;
  CHECK(test::run({"nohup", test::command, "run", "-o", folder.path(), "--repeat", "3", "--", "sh", "-c",
                   "kill -HUP $PPID; sleep 0.05; echo ran"})
            .out == "ran\nran\nran\n");
}

TEST_CASE("a command's own separator reaches it, and paths are taken as they are") {
  const test::temporary_folder folder;
  CHECK(phasetrace({"run", "-o", folder.path(), "echo", "a", "--"}).out == "a --\n");
  for (const char* name : {"[k]", "run"}) {
    phasetrace({"run", "-o", folder / name, "--", test::ending, "return"});
    CHECK(test::run({"env", "-C", folder.path(), test::command, "where", name}).status == 0);
  }
  CHECK_CONTAINS(phasetrace({"where", folder.path(), "--bogus"}).err, "unknown option --bogus");
  CHECK_CONTAINS(phasetrace({"backends", "--", "perf"}).err, "unexpected argument perf");
}

TEST_CASE("the summary counts a program once when its own session uses the launcher's folder") {
  const test::temporary_folder folder;
  const char* const host = BINARY_DIR "/tests/runtime/scenarios/scenario-own_sessions";
  const outcome ended = phasetrace({"run", "-o", folder.path(), "--", host, "pause", folder.path()});
  CHECK(test::files_in(folder.path()).size() == 3); // With the manifest.
  CHECK_CONTAINS(ended.err, "paused");
  CHECK_FALSE(test::contains(ended.err, "2 processes"));
}

TEST_CASE("every job of a parallel build records") {
  const test::temporary_folder folder;
  const std::string job = std::string{"'"} + ending + "' return\n";
  test::write_file(folder / "Makefile", "all: a b c\na b c:\n\t" + job);
  test::write_file(folder / "build.ninja",
                   "rule job\n  command = " + job + "build a: job\nbuild b: job\nbuild c: job\n");
  const char* tool = GENERATE("make", "ninja");
  CHECK(phasetrace({"run", "-o", folder / "prof", "--", tool, "-j3", "-C", folder.path()}).status == 0);
  CHECK(test::json_from("report", folder / "prof")["phases"].with("name", "parse")["count"].integer == 9);
}
