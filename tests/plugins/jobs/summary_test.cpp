// What the answers lead with.
#include "builds.hpp"

#include <csignal>

namespace {

bool comes_before(const std::string& text, const std::string& first, const std::string& second) {
  return test::contains(text, second) && text.find(first) < text.find(second);
}

/// In the list of the costliest phases.
std::string costliest_phase_in(const std::string& summary) {
  const std::string row = test::first_line(summary.substr(summary.find("costliest phases\n") + 17));
  return row.substr(row.rfind(' ') + 1);
}

} // namespace

TEST_CASE_METHOD(test::build,
                 "the summary leads with the job that failed, and not with those that passed it on") {
  test::write_file(folder / "Makefile", "all:\n\t$(BARE_WORKER) work 20\n\t-grep -q absent Makefile -v -e "
                                        "''\n\t$(BARE_WORKER) fail bad.c; exit $$?\n");
  const test::outcome ended = run("all", {"--", "make", "-s"});
  CHECK_CONTAINS(ended.err, "phasetrace: jobs-bare-worker bad.c (pid ");
  const std::string text = summary();
  CHECK_CONTAINS(test::first_line(text), "with exit status 3");
  CHECK(comes_before(text, "in check on bad.c", "took the most"));
  const std::string where = test::phasetrace({"where", output}).out;
  for (const char* bystander : {"make (pid", "status 1", "status 2"})
    CHECK_FALSE(test::contains(text + where, bystander));
  CHECK(test::occurrences(where, "failed after") == 1);
}

TEST_CASE_METHOD(test::build, "a failure that the build went on from is not taken for its cause") {
  const auto lead_of = [this](const std::string& script) {
    std::filesystem::remove_all(output);
    shell("all", script);
    return test::first_line(summary());
  };
  CHECK(lead_of(R"("$BARE_WORKER" fail; grep -q x /dev/null; cp absent.o b; exit $?)").substr(0, 11) ==
        "cp absent.o");
  CHECK(lead_of(R"("$BARE_WORKER" fail; /bin/true; exit 9)").substr(0, 7) == "sh (pid");
  CHECK_CONTAINS(lead_of(R"("$BARE_WORKER" fail; true)"), "exit status 3; the command still succeeded");
  CHECK_CONTAINS(lead_of("timeout 0.05 sleep 5; yes | head -n 1"), " jobs: ");
  test::write_file(folder / "Makefile", "all: a b\na:\n\tcp absent.o b\nb:\n\tsleep 0\n");
  CHECK(lead_of("make -k; exit $?").substr(0, 11) == "cp absent.o");
}

TEST_CASE_METHOD(test::build, "a gate does not pass when the time outside phases has grown") {
  run("jobs", {"--repeat", "3", "--", "sh", "-c", R"("$WORKER" work 20; "$BARE_WORKER" work 1)"});
  std::filesystem::rename(output, folder / "base");
  run("jobs", {"--repeat", "3", "--", "sh", "-c", R"("$WORKER" work 20; "$BARE_WORKER" work 300)"});
  const test::json found = test::json::parse(
      test::phasetrace({"diff", folder / "base", output, "--fail-above", "300", "--json"}).out);
  CHECK(found["gate"].text == "undecided");
  CHECK(found["new_coverage"].real < found["base_coverage"].real);
  CHECK_CONTAINS(found["caveats"].items.back().text, "the jobs' CPU time, in phases or not, went from");
}

TEST_CASE_METHOD(test::build, "a failed job with no recording leads the summary, the diff and the page") {
  shell("all", R"("$BARE_WORKER" work 20; true)");
  std::filesystem::rename(output, folder / "base");
  shell("all", R"("$BARE_WORKER" work 20; ls '<b>.o'; exit $?)");
  CHECK_CONTAINS(test::first_line(summary()), "ls <b>.o (pid ");
  CHECK_CONTAINS(test::first_line(test::phasetrace({"diff", folder / "base", output}).out),
                 "new: ls <b>.o (pid ");
  CHECK_CONTAINS(test::phasetrace({"diff", folder / "base", output, "--markdown"}).out,
                 "- `new: ls <b>.o (pid ");
  const std::string page = test::phasetrace({"export", "--format", "html", "-o", "-", output}).out;
  CHECK(comes_before(page.substr(page.find("\"finding\":")), "with exit status 2", "took the most"));
}

TEST_CASE_METHOD(test::build, "what the phases leave out comes before the costliest phase") {
  const std::string hooks = GENERATE("", "all");
  shell(hooks, R"("$WORKER" outside 200 big.c; :)");
  const std::string text = summary();
  CHECK(report()["coverage"].real < 0.5);
  CHECK(comes_before(text, "phases explain only", "parse took the most"));
  CHECK_CONTAINS(text, hooks.empty() ? "and what it started" : "the rest is in jobs-worker big.c (");
  CHECK_CONTAINS(test::first_line(test::phasetrace({"diff", output, output}).out), "phases explain only");
}

TEST_CASE_METHOD(test::build, "jobs that share a processor are not explained twice over") {
  const char* script = R"(for n in 1 2 3 4 5 6; do "$WORKER" work 30 & done; wait; "$BARE_WORKER" work 180)";
  shell("jobs", script);
  CHECK(report()["coverage"].real < 0.6);
  std::filesystem::remove_all(output);
  shell("all", R"("$BARE_WORKER" work 400; :)");
  CHECK(report()["coverage"].real > 0.9);
  CHECK_FALSE(test::contains(summary(), "explain only"));
}

TEST_CASE_METHOD(test::build, "a phase that waits for a pool is not the headline") {
  run("", {"--", WORKER, GENERATE("pool", "adopting-pool"), GENERATE("1", "4")});
  const test::json found = report();
  const test::json& wait = found["phases"].with("name", "wait_for_pool");
  CHECK(wait["waiting_ns"].integer > wait["self_ns"].integer / 2);
  CHECK(found["waiting_ns"].integer == wait["waiting_ns"].integer);
  CHECK_FALSE(test::contains(summary(), "wait_for_pool took the most"));
  CHECK(costliest_phase_in(summary()) != "[waiting]");
}

TEST_CASE_METHOD(test::build, "a phase that works beside a helper thread has not waited") {
  run("", {"--", WORKER, "beside"});
  CHECK(report()["waiting_ns"].integer == 0);
}

TEST_CASE_METHOD(test::build,
                 "a phase that waits for a child is not the headline, and the child's time counts once") {
  const std::string hooks = GENERATE("", "jobs"),
                    child = GENERATE(R"("$WORKER" work 200; :)", R"("$BARE_WORKER" work 200; :)");
  run(hooks, {"--", WORKER, "driver", child});
  const test::json found = report();
  const test::json& wait = found["phases"].with("name", "wait_for_child");
  CHECK(wait["waiting_ns"].integer > wait["self_ns"].integer / 2);
  CHECK(found["runs"].at(0)["in_phases_ns"].integer <= found["runs"].at(0)["wall_ns"].integer * 11 / 10);
}

TEST_CASE_METHOD(test::build, "a driver that is not the command itself is seen to wait through a shell") {
  shell("", R"("$WORKER" driver '"$WORKER" work 400; :'; :)");
  CHECK_CONTAINS(summary(), "parse took the most");
}

TEST_CASE_METHOD(test::build, "without the launcher, a driver is seen to wait for its own child") {
  environment.push_back("PHASETRACE_DIR=" + output);
  prepare(R"("$WORKER" driver 'exec "$WORKER" work 100')");
  const test::json wait = report()["phases"].with("name", "wait_for_child");
  CHECK(wait["waiting_ns"].integer > wait["self_ns"].integer / 2);
}

TEST_CASE_METHOD(test::build, "a subject's row has its time in the phase that it names") {
  run("", {"--", WORKER, "spread"});
  const std::string text = summary(),
                    row = test::first_line(text.substr(text.find("(and their phases)\n") + 19));
  const std::string phase_row = test::first_line(text.substr(text.find("costliest phases\n") + 17));
  CHECK(row.substr(0, row.find('%')) == phase_row.substr(0, phase_row.find('%')));
  CHECK(test::occurrences(text, "a.c  (") == 2);
}

TEST_CASE_METHOD(test::build, "with samples, the summary says how much went unsampled") {
  run("", {"--sample=all", "--", WORKER, "outside", "200"});
  const std::string text = summary(), line = test::first_line(text.substr(text.find("unsampled: ")));
  CHECK_CONTAINS(line, "of the CPU time");
  CHECK(std::stod(line.substr(line.find(", ") + 2)) > 80);
}

TEST_CASE_METHOD(test::build,
                 "where folds recursion, and a hang of unknown length is not blamed on another phase") {
  test::child worker{{WORKER, "recurse"}, {"PHASETRACE_DIR=" + output}};
  worker.wait_for_output("deep");
  worker.signal(SIGKILL);
  worker.finish();
  const std::string where = test::phasetrace({"where", output}).out;
  CHECK(comes_before(where, "on list<40> (size 40)", " more of instantiate"));
  CHECK(comes_before(where, " more of instantiate", "on list<1> (size 1)"));
  CHECK(test::occurrences(where, "\n") <= 7);
  CHECK_CONTAINS(test::first_line(summary()), "died after");
  CHECK_CONTAINS(summary(), "of what was seen, ");
}

TEST_CASE_METHOD(test::build, "a timeout names the job that hung, in the report too") {
  CHECK(run("all", {"--timeout", "0.5", "--", "sh", "-c", "sleep 100; :"}).status == 124);
  CHECK_CONTAINS(test::first_line(summary()), "sleep (pid ");
  CHECK_CONTAINS(test::first_line(summary()), "stopped at the time limit");
}

TEST_CASE_METHOD(test::build,
                 "a blocked compile is blamed before its driver, an idle helper and a younger compile") {
  const char* script =
      R"(sleep 100 & "$WORKER" driver '"$WORKER" recurse' | { read deep; sleep 0.3; "$WORKER" work 100000; })";
  const test::outcome ended = run("all", {"--timeout", "2", "--", "sh", "-c", script});
  CHECK(ended.status == 124);
  // The launcher describes the processes while they run, and `where` after they were stopped.
  for (const std::string& text : {ended.err, test::phasetrace({"where", output}).out})
    for (const char* bystander : {"in wait_for_child", "sleep (pid ", "in parse on a.c"})
      CHECK(comes_before(text, "on list<40>", bystander));
  CHECK(comes_before(summary(), "on list<40>", "processes failed"));
}

TEST_CASE_METHOD(test::build,
                 "where clang has no scope for a hang, a timeout gets its own account and leaves no file") {
  if (!test::has_program("clang++-14"))
    return test::note_skipped("clang's account of a hang: clang++-14 is not installed");
  test::write_file(folder / "hang.cpp",
                   "constexpr long spin() { long n = 0; while (n >= 0) n = (n + 1) % 7; return n; }\n"
                   "constexpr long never = spin();\n");
  const std::string script =
      std::string{
          "ulimit -c $(ulimit -Hc); TMPDIR=$PWD clang++-14 -fconstexpr-steps=2000000000 -c hang.cpp "} +
      GENERATE("", "-fno-integrated-cc1");
  const test::outcome ended = run("all", {"--timeout", "2", "--", "sh", "-c", script});
  CHECK(ended.status == 124);
  CHECK_CONTAINS(ended.err, "hang.cpp:2:");
  for (const std::string& file : test::files_in(folder.path()))
    CHECK((file == output || file == folder / "hang.cpp" || test::contains(file, ".o.tmp")));
  CHECK_CONTAINS(test::first_line(summary()), "hang.cpp (pid ");
}

TEST_CASE_METHOD(test::build, "when nothing was recorded, the reason is the real one") {
  test::write_file(folder / "a.c", "int a;\n");
  const std::string unhooked = run("", {"--", "gcc", "-c", "a.c"}).err;
  CHECK_CONTAINS(unhooked, "nothing was recorded: a stock clang or GCC records only with --hook all");
  CHECK_CONTAINS(run("runtime", {"--", "gcc", "-c", "a.c"}).err, "the build ran gcc, which needs --hook gcc");
  CHECK_CONTAINS(shell("", "rm -r prof/*").err, "the command removed the files in");
  if (test::run({"unshare", "-rm", "mount", "-t", "tmpfs", "none", folder.path()}).status != 0)
    return test::note_skipped("a full disk: this user may not mount a file system in a namespace");
  const char* script =
      R"(mount -t tmpfs -o size=8k none "$1" && head -c $3 /dev/zero >"$1/full"; "$0" run -o "$1" -- "$2" work 1)";
  const test::outcome full = test::run(
      {"unshare", "-rm", "sh", "-c", script, test::command, output, WORKER, GENERATE("4096", "8192")});
  CHECK(full.status == 0);
  CHECK_CONTAINS(full.err, "nothing was recorded: cannot write to " + output + ": No space left on device");
  CHECK_FALSE(test::contains(full.err, "autostart"));
}
