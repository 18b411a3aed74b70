// What is recorded about each program of a build.
#include "builds.hpp"

#include <csignal>

using test::job_of, test::ms;

TEST_CASE_METHOD(test::build, "without a hook nothing is injected, and the command is one job") {
  const test::outcome ended =
      shell("", R"("$BARE_WORKER" work 60; echo "<$LD_PRELOAD$ASAN_OPTIONS>"; exit 4)");
  CHECK(ended.out == "<>\n");
  const test::json found = report();
  REQUIRE(found["jobs"].items.size() == 1);
  for (const test::json& each : {found["jobs"].at(0), found["runs"].at(0)}) {
    CHECK(each["command"].at(0).text == "sh");
    CHECK(each["exit_status"].integer == 4);
    CHECK(each["cpu_ns"].integer >= 59 * ms);
    CHECK(each["wall_ns"].integer >= 59 * ms);
  }
  CHECK(found["coverage"].real == 0);
}

TEST_CASE_METHOD(test::build, "each program of make and of Ninja is a job, with its own time and memory") {
  const std::string tool = GENERATE("make", "ninja");
  test::write_file(folder / "Makefile",
                   "all: a b\na:\n\t$(BARE_WORKER) work 100\nb:\n\t$(BARE_WORKER) hog 64 && true\n");
  test::write_file(folder / "build.ninja", "rule do\n  command = $$BARE_WORKER $mode\nbuild a: do\n  mode = "
                                           "work 100\nbuild b: do\n  mode = hog 64\n");
  REQUIRE(run("jobs", {"--", tool, "-j2"}).status == 0);
  const test::json found = report();
  const test::json &root = job_of(found, tool), &work = job_of(found, "jobs-bare-worker work"),
                   &hog = job_of(found, "jobs-bare-worker hog");
  CHECK(found["processes"].items.empty());
  CHECK(work["cpu_ns"].integer >= 99 * ms);
  CHECK(root["cpu_ns"].integer < work["cpu_ns"].integer);
  CHECK(root["wall_ns"].integer > work["wall_ns"].integer);
  CHECK(work["start_ns"].integer > root["start_ns"].integer);
  CHECK(hog["peak_rss_bytes"].integer >= 64 << 20);
  CHECK(root["peak_rss_bytes"].integer < 32 << 20);
  CHECK(job_of(found, tool == "make" ? "sh -c" : "sh")["parent_pid"].integer == root["pid"].integer);
  std::int64_t shares_ns = 0;
  for (const test::json& job : found["jobs"].items) {
    CHECK(job["state"].text != "unknown");
    CHECK(job["signal"].is_null);
    shares_ns += job["wall_share_ns"].integer;
  }
  CHECK(std::abs(shares_ns - found["wall_ns"].integer) < 100);
}

TEST_CASE_METHOD(test::build, "the jobs view finds the job that everything waited for") {
  shell("jobs", R"(for n in 1 2 3 4; do sleep 0.6 & done; wait; sleep 0.4 | cat; :)");
  shell("jobs", R"(for n in 1 2 3 4; do sleep 0.6 & done; wait; sleep 0.4; :)");
  const test::json found =
      test::json::parse(test::phasetrace({"report", output, "--latest", "--view", "jobs", "--json"}).out);
  CHECK(found["runs"].items.size() == 1);
  CHECK(job_of(found, "sleep 0.4")["wall_share_ns"].integer >
        job_of(found, "sleep 0.6")["wall_share_ns"].integer);
  const test::json& tables = found["views"]["jobs"]["tables"];
  CHECK(tables.with("title", "programs")["rows"].with("name", "sleep")["values"]["count"].integer == 5);
  CHECK(tables.with("title", "jobs working at once")["rows"].with("name", "4")["values"]["wall"].integer > 0);
}

TEST_CASE_METHOD(test::build,
                 "_exit and exec are no deaths, and a forked child belongs to its parent's job") {
  const test::outcome ended =
      shell("jobs", R"("$WORKER" _exit; "$WORKER" exec "$WORKER" work 1; "$WORKER" fork 50; :)");
  CHECK_FALSE(test::contains(ended.err, "died"));
  const test::json found = report();
  for (const test::json& process : found["processes"].items)
    CHECK(process["state"].text == "finished");
  const test::json &before = job_of(found, "jobs-worker exec"), &after = job_of(found, "jobs-worker work");
  CHECK(before["state"].text == "replaced");
  CHECK(before["pid"].integer == after["pid"].integer);
  CHECK(before["cpu_ns"].integer >= 29 * ms);
  CHECK(before["in_phases_ns"].integer >= 29 * ms);
  CHECK(after["cpu_ns"].integer < before["cpu_ns"].integer);
  CHECK(job_of(found, "jobs-worker fork")["cpu_ns"].integer >= 49 * ms);
  CHECK(found["jobs"].items.size() == 5);
}

TEST_CASE_METHOD(test::build, "jobs are read live, and after a kill of the build or of the launcher") {
  test::child launched{
      launcher("all", {"--", "sh", "-c", R"("$BARE_WORKER" work 20; "$BARE_WORKER" recurse; :)"}),
      environment};
  launched.wait_for_output("deep");
  const test::json live = report();
  const auto worker = static_cast<pid_t>(job_of(live, "jobs-bare-worker recurse")["pid"].integer);
  CHECK(job_of(live, "jobs-bare-worker recurse")["state"].text == "running");
  CHECK_CONTAINS(test::first_line(summary()), "running for");

  const bool kills_all = GENERATE(false, true);
  if (kills_all) {
    launched.signal(SIGKILL);
    kill(static_cast<pid_t>(job_of(live, "sh")["pid"].integer), SIGKILL);
  }
  kill(worker, SIGKILL);
  launched.finish();
  while (report()["processes"].at(1)["state"].text == "running") {
  }
  const test::json after = report();
  CHECK(job_of(after, "jobs-bare-worker work")["cpu_ns"].integer >= 19 * ms);
  CHECK(job_of(after, "jobs-bare-worker recurse")["state"].text == (kills_all ? "unknown" : "killed"));
  CHECK_CONTAINS(test::first_line(summary()), kills_all ? "or more" : "of signal 9 (SIGKILL)");
  CHECK_CONTAINS(summary(), "in instantiate on list<40> (size 40), in deep.c");
}

TEST_CASE_METHOD(test::build,
                 "the runtime hook records a program with no autostart, and one with its own only once") {
  const std::string script = R"("$BARE_WORKER" work 1; "$WORKER" work 1)";
  shell(GENERATE("runtime", " Jobs, RUNTIME"), script);
  CHECK(report()["processes"].items.size() == 2);
  CHECK(report()["phases"].with("name", "parse")["count"].integer == 2);
  std::filesystem::remove_all(output);
  shell("jobs", script);
  CHECK(report()["processes"].items.size() == 1);
}

TEST_CASE_METHOD(test::build,
                 "a program that no hook concerns loads only the stub, which needs only the C library") {
  const std::string maps = run("all", {"--", "cat", "/proc/self/maps"}).out;
  CHECK(test::occurrences(maps, "/phasetrace-") == test::occurrences(maps, "/phasetrace-preload.so"));
  CHECK_CONTAINS(maps, "phasetrace-preload.so");
  CHECK_FALSE(test::contains(maps, "libstdc++"));
}

TEST_CASE_METHOD(test::build, "binutils' programs are each one phase, under names that the next run shares") {
  test::write_file(folder / "a.c", "int main(void) { return 0; }\n");
  const std::string script =
      "as --version >version; gcc -g -c a.c; gcc -g a.c -o app; ar rcD b.a a.o; cksum a.o app b.a";
  const std::string expected = prepare(script).out;
  CHECK(shell("binutils", script).out == expected);
  const test::json found = report();
  CHECK(found["processes"].items.size() == 4);
  CHECK(found["subjects"].with("subject", "b.a")["phase"].text == "ExecuteArchiver");
  CHECK(found["subjects"].with("subject", "a.o")["phase"].text == "ExecuteAssembler");
  CHECK(found["subjects"].with("subject", "(temporary file)")["incomplete"].integer == 0);
  CHECK(found["subjects"].with("subject", "app")["phase"].text == "ExecuteLinker");
  std::filesystem::rename(output, folder / "base");
  shell("binutils", script);
  const test::json compared =
      test::json::parse(test::phasetrace({"diff", folder / "base", output, "--json"}).out);
  CHECK(compared["jobs_compared"].integer == 4);
}

TEST_CASE_METHOD(test::build, "a hook that does not exist is refused before anything runs") {
  const test::outcome ended = shell(GENERATE("rust", "jobs,,llvm"), "echo ran");
  CHECK(ended.status == 2);
  CHECK_EMPTY(ended.out);
  CHECK_CONTAINS(ended.err, "is not a hook; use jobs, runtime, llvm, gcc, binutils, or all");
}

TEST_CASE_METHOD(test::build, "jobs are in the Chrome export, and count as no phases when it is read again") {
  shell("all", R"("$BARE_WORKER" work 5 & sleep 5e-2; wait)");
  REQUIRE(test::phasetrace({"export", "--format", "chrome", "-o", folder / "t.json", output}).status == 0);
  const test::json events = test::json::parse(test::read_file(folder / "t.json"))["traceEvents"];
  const test::json &shell_job = events.with("name", "sh"), &sleep_job = events.with("name", "sleep");
  CHECK(shell_job["ts"].real == 0);
  CHECK(sleep_job["cat"].text == "job");
  CHECK(sleep_job["tid"].integer != shell_job["tid"].integer);
  CHECK(std::llround(sleep_job["dur"].real * 1000) == job_of(report(), "sleep")["wall_ns"].integer);
  CHECK(events.with("name", "parse")["ts"].real > events.with("name", "jobs-bare-worker")["ts"].real);
  CHECK(test::json_from("report", folder / "t.json")["phases"].items.size() == 1);
}

TEST_CASE_METHOD(test::build, "DuckDB answers the manual's queries over the CSV files of several machines") {
  const std::string installed = BINARY_DIR "/oracles/duckdb/bin/duckdb";
  const std::string duckdb = std::filesystem::exists(installed) ? installed : "duckdb";
  if (duckdb != installed && !test::has_program(duckdb))
    return test::note_skipped("the queries over CSV files: duckdb is not installed");
  std::filesystem::create_directory(folder / "builds");
  // They differ in what they have: no phase at all, no job but the command, and text that needs quoting.
  const std::pair<const char*, const char*> machines[] = {
      {"jobs", "sleep 0; :"}, {"", R"("$WORKER" spread)"}, {"all", R"("$BARE_WORKER" work 30 'a,"b".c'; :)"}};
  std::int64_t parse_ns = 0, worker_cpu_ns = 0;
  for (const auto& [hooks, script] : machines) {
    std::filesystem::remove_all(output);
    shell(hooks, script);
    REQUIRE(test::phasetrace({"export", "--format", "csv", "-o",
                              folder / ("builds/m" + std::string{hooks} + ".csv"), output})
                .status == 0);
    const test::json found = report();
    parse_ns += found["phases"].items.empty() ? 0 : found["phases"].with("name", "parse")["self_ns"].integer;
    worker_cpu_ns = hooks == std::string{"all"} ? job_of(found, "jobs-bare-worker")["cpu_ns"].integer : 0;
  }
  const std::string manual = test::read_file(SOURCE_DIR "/docs/export.md");
  std::vector<test::json> answers;
  for (std::size_t at = 0; (at = manual.find("```sql\n", at)) != std::string::npos;) {
    at += 7;
    const test::outcome ended = test::run(
        {"env", "-C", folder.path(), duckdb, "-json", "-c", manual.substr(at, manual.find("```", at) - at)});
    INFO(ended.err);
    REQUIRE(ended.status == 0);
    answers.push_back(test::json::parse(ended.out));
  }
  REQUIRE(answers.size() == 2);
  CHECK(std::llround(answers[0].with("name", "parse")["seconds"].real * 1e9) == parse_ns);
  CHECK(std::llround(answers[1].with("program", "jobs-bare-worker")["cpu_seconds"].real * 1e9) ==
        worker_cpu_ns);
}
