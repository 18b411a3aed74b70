#include "support/perf_events.hpp"
#include "tools.hpp"

#include <csignal>
#include <map>
#include <sstream>

namespace {

bool has_perf() { return test::can_run_perf("the back end perf"); }

/// The function of each sample, one to a line.
std::string sampled_functions(const std::string& report) {
  return test::run({"perf", "script", "-F", "ip,sym", "-i", report}).out;
}

} // namespace

TEST_CASE("perf samples the profiled phases, and not what is between them") {
  if (!has_perf())
    return;
  const test::backend_run run;
  const test::outcome ended = run({"--backend", "perf", "--backend-args", "-e 'cpu-clock:u' -F2000",
                                   "--backend-output=~/new/reports", "--", test::driven_host, "alternate"});
  CHECK(ended.status == 3);
  CHECK(ended.out == "done\n");
  CHECK(run.captures("succeeded") == 3);
  const std::vector<std::string> reports = run.files_ending(run.home / "new/reports", ".data");
  REQUIRE(reports.size() == 1);
  CHECK_CONTAINS(ended.err, "to open it: perf report -i '" + reports[0] + "'\n");
  const std::string samples = sampled_functions(reports[0]);
  REQUIRE(test::occurrences(samples, "\n") > 0);
  CHECK(100 * test::occurrences(samples, "work_inside") >= 95 * test::occurrences(samples, "\n"));
}

TEST_CASE("perf has names for a process that starts between two collections") {
  if (!has_perf())
    return;
  // perf's own choice, and then a group beside an event with the longest name that fits in an order.
  const std::string events = GENERATE(
      as<std::string>{}, "", "-e {cpu-clock,page-faults} -e task-clock/name=" + std::string(55, 'x') + '/');
  const test::backend_run run;
  const test::outcome ended = run({"--backend", "perf", "--backend-args", events, "--", "sh", "-c",
                                   R"("$0" once; "$0" once)", test::driven_host});
  CHECK(!test::contains(ended.err, "[unknown] for"));
  std::istringstream lines{
      test::run({"perf", "script", "-F", "comm,pid,ip,sym", "-i", run.reports(".data").at(0)}).out};
  std::map<std::string, std::map<std::string, int>> functions;
  for (std::string line, program, pid, address, function; std::getline(lines, line);) {
    std::istringstream{line} >> program >> pid >> address >> function;
    CHECK_EMPTY(program == "driven-host" ? "" : line);
    ++functions[pid][function];
  }
  CHECK(functions.size() == 2);
  for (auto& [pid, samples] : functions) {
    CHECK(samples["work_inside"] > 0);
    CHECK(samples["work_outside"] == 0);
  }
}

TEST_CASE("an event whose name is too long for perf's orders still stops, and there is a warning") {
  if (!has_perf())
    return;
  const test::backend_run run;
  const test::outcome ended =
      run({"--backend", "perf", "--backend-args", "-e cpu-clock/name=" + std::string(56, 'x') + '/', "--",
           "sh", "-c", R"("$0" once; "$0" overlap)", test::driven_host});
  CHECK_CONTAINS(ended.err, "a shorter name");
  const std::string samples = sampled_functions(run.reports(".data").at(0));
  CHECK_CONTAINS(samples, "work_inside");
  CHECK(!test::contains(samples, "work_outside"));
}

TEST_CASE("threads whose guards overlap share a collection, and a dead process ends its own") {
  if (!has_perf())
    return;
  const test::backend_run run;
  const test::outcome ended = run({"--backend", "perf", "--repeat", "2", "--", "sh", "-c",
                                   R"("$0" die; "$0" overlap; true)", test::driven_host});
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, "perf made 3 collections") == 2);
  CHECK(run.captures("succeeded") == 6);
  CHECK(run.reports(".data").size() == 2);
}

TEST_CASE("under a tool, a command keeps its arguments, streams and status") {
  if (!has_perf())
    return;
  const test::backend_run run;
  const test::outcome ended = run({"--backend", "perf", "--", "sh", "-c",
                                   R"(cat; printf '[%s]' "$@" "$TMPDIR"; exit 7)", "sh", "", "@a b", "--"},
                                  "input");
  CHECK(ended.status == 7);
  CHECK(ended.out == "input[][@a b][--][" + run.temporary() + ']');
  CHECK_CONTAINS(ended.err, "perf collected nothing");
  CHECK(run.reports(".data").empty());

  const test::outcome missing = run({"--backend", "perf", "--", "no-such-compiler"});
  CHECK(missing.status == 127);
  CHECK(missing.err == "phasetrace: error: no-such-compiler: command not found\n");
}

TEST_CASE("a program that enables the profiler itself gets the back end of its run") {
  if (!has_perf())
    return;
  const test::backend_run run;
  CHECK_CONTAINS(run({"--backend", "perf", "--", BINARY_DIR "/bin/example-profiler"}).err,
                 "perf made 1 collection");
}

TEST_CASE("a timeout stops the tool with the command") {
  if (!has_perf())
    return;
  const test::backend_run run;
  CHECK(run({"--backend", "perf", "--timeout", "0.5", "--", test::driven_host, "hang"}).status == 124);
}

TEST_CASE("a signal for the run reaches the command itself, and the report is still written") {
  if (!has_perf())
    return;
  const test::backend_run run;
  test::child running{
      {test::command, "run", "-o", run.output, "--backend", "perf", "--", test::driven_host, "hang"}};
  running.wait_for_output("in the phase");
  running.signal(SIGHUP);
  CHECK(running.finish().status == 128 + SIGHUP);
  CHECK(test::json_from("where", run.output)["processes"].at(0)["state"].text == "died");
  CHECK_CONTAINS(sampled_functions(run.reports(".data").at(0)), "work_inside");
}

TEST_CASE("perf's options are checked against its help, and by a trial") {
  if (!has_perf())
    return;
  const test::backend_run run;
  const test::outcome refused =
      run({"--backend", "perf", "--backend-args", "-eo -gox --dela=1 -z --no-inherit", "true"});
  CHECK(refused.status == 2);
  CHECK(test::occurrences(refused.err, "conflicts with") == 3);
  CHECK_CONTAINS(refused.err, "\"-gox\" in --backend-args (--output)");
  CHECK_CONTAINS(run({"--backend", "perf", "--backend-args", "-e no-such-event", "true"}).err,
                 "event syntax error");
  CHECK_CONTAINS(run({"--backend", "perf", "--region-args", "--odd", "true"}).err,
                 "perf takes no --region-args");
}
