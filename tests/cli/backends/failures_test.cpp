// Old versions, hangs and failures, which only stand-ins for the tools can show.
#include "tools.hpp"

namespace {

/// Installs a script as ~/tools/bin/NAME. `cases` are those of a `case` on its first argument. By default it
/// launches what follows `--`, and does nothing else.
void install_stand_in(const test::backend_run& run, const std::string& name, const std::string& version,
                      const std::string& cases = {}) {
  std::filesystem::create_directories(run.home / "tools/bin");
  const std::string path = run.home / ("tools/bin/" + name);
  test::write_file(
      path, "#!/bin/sh\ncase $1 in\n" + cases + "\n--version) echo '" + version +
                "';;\nlaunch|record) while [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\";;\nesac\n");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
}

test::outcome run_stand_in(const test::backend_run& run, const std::string& name,
                           const std::string& timeout = "60") {
  return run({"--backend", name, "--install-dir=~/tools", "--backend-timeout", timeout, "--",
              test::driven_host, "overlap"});
}

void check_refused(const test::outcome& ended, const std::string& reason) {
  CHECK(ended.status == 2);
  CHECK(ended.out.empty());
  CHECK_CONTAINS(ended.err, reason);
}

void check_work_went_on(const test::outcome& ended, const std::string& reason) {
  CHECK(ended.status == 3);
  CHECK(ended.out == "done\n");
  CHECK_CONTAINS(ended.err, reason);
}

} // namespace

TEST_CASE("bad options for a back end are refused before anything starts") {
  const test::backend_run run;
  const auto with = [&](std::vector<std::string> options) {
    options.insert(options.end(), {"--", "echo", "started"});
    return run(options);
  };
  check_refused(with({"--backend", "vtune"}), "the back ends are: sampler, perf, nsys, ncu, nvtx, cupti");
  check_refused(with({"--backend-args", "-g"}), "need --backend perf, nsys or ncu");
  check_refused(with({"--backend", "perf", "--backend-args", "-e 'a"}), "--backend-args: a ' is not closed");
  check_refused(with({"--backend", "nsys", "--install-dir", run.home / "none"}), "none is not a folder");
  check_refused(with({"--backend", " NSYS", "--install-dir", "~"}), "nsys is not under " + run.home.path());
  CHECK(!std::filesystem::exists(run.output));
}

TEST_CASE("a tool that is old, or whose version cannot be read, is refused") {
  const test::backend_run run;
  install_stand_in(run, "nsys", "NVIDIA Nsight Systems version 2024.1.0.7-1");
  check_refused(run_stand_in(run, "nsys"), "nsys 2024.1.0 is too old: 2024.1.1 or later is needed");
  install_stand_in(run, "nsys", "a \x1B[1mnightly build");
  check_refused(run_stand_in(run, "nsys"), "[1mnightly build\"");
  CHECK(!test::contains(run_stand_in(run, "nsys").err, "\x1B"));
  install_stand_in(run, "perf", "perf version 5.4.0");
  check_refused(run_stand_in(run, "perf"), "perf 5.4.0 is too old");

  const test::json listed =
      test::json::parse(test::phasetrace({"backends", "--json", "--install-dir", run.home / "tools"}).out);
  CHECK(listed["backends"].with("name", "perf")["usable"].integer == 0);
  CHECK_CONTAINS(listed["backends"].with("name", "perf")["reason"].text, "too old");
  CHECK(listed["backends"].with("name", "sampler")["usable"].integer == 1);
}

TEST_CASE("an old ncu gets a warning, and its results go to the console only") {
  if (!test::has_nvtx_module())
    return;
  const test::backend_run run;
  install_stand_in(run, "ncu", "Version 2024.2.1.0", R"(
    --help) printf 'Filter Profile Options:\n  --nvtx-include arg  In\n';;
    --import) echo "shown: $3 $4 $5";;
    --nvtx) [ $# = 2 ] && exit; echo report >"$8"; shift 8; exec "$@";;)");
  const test::outcome ended = run_stand_in(run, "ncu");
  check_work_went_on(ended, "warning: ncu 2024.2.1 cannot export part of a report");
  CHECK_CONTAINS(ended.err, "collection 1, of first:\nshown: --nvtx-include phasetrace@collection 1 \n");
  CHECK_CONTAINS(ended.err, "collection 2, of ../a b%p:\nshown: --nvtx-include phasetrace@collection 2 \n");
  CHECK(run.reports(".ncu-rep").empty());
  check_refused(
      run({"--backend", "ncu", "--install-dir=~/tools", "--region-args", "--nvtx-include a/", "true"}),
      "would print kernels of other collections");
}

TEST_CASE("before 2024.4, ncu gets a warning about ranges that end on another thread") {
  if (!test::has_nvtx_module())
    return;
  const test::backend_run run;
  for (const std::string version : {"2024.2.1", "2024.3.2", "2024.4.0"}) {
    install_stand_in(run, "ncu", "Version " + version);
    const std::string said = run({"--backend", "ncu", "--install-dir=~/tools", "true"}).err;
    CHECK(test::contains(said, "ends on another thread, which came with 2024.4") == (version < "2024.4"));
  }
}

TEST_CASE("the user's ranges narrow what ncu collects") {
  if (!test::has_nvtx_module())
    return;
  const test::backend_run run;
  // A report is the filters that made it, and printing shows that.
  install_stand_in(run, "ncu", "Version 2026.1.0.0", R"sh(
    --help) printf 'Filter Profile Options:\n  --nvtx-include arg  In\n  --nvtx-exclude arg  Out\n';;
    --import) [ $# = 2 ] && cat "$2" || echo "$(cat "$2") | $4" >"$(echo "$7" | sed s/%%/%/g)";;
    --nvtx) while [ "${1#--}" != "$1" ]; do
        case $1 in
          --nvtx-*) filters="$filters$1 $2 "; shift;;
          --export) report=$(echo "$2" | sed s/%%/%/g); shift;;
          --target-processes) shift;;
        esac; shift
      done
      [ -z "$report" ] || echo "${filters}gaps=$PHASETRACE_BACKEND_GAPS" >"$report"; exec "$@";;)sh");
  const auto first_collection = [&](const char* filters) {
    const std::string said = run({"--backend", "ncu", "--install-dir=~/tools", "--backend-args", filters,
                                  "--", test::driven_host, "overlap"})
                                 .err,
                      heading = "collection 1, of first:\n";
    REQUIRE(test::contains(said, heading));
    const std::size_t start = said.find(heading) + heading.size();
    return said.substr(start, said.find('\n', start) - start);
  };
  CHECK(first_collection("--nvtx-exclude c/") ==
        "--nvtx-include phasetrace@profiled --nvtx-exclude c/ gaps= | phasetrace@collection 1");
  CHECK(first_collection("--nvtx-include a/ --nvtx-include b/") ==
        "--nvtx-include a/ --nvtx-include b/ --nvtx-exclude phasetrace@unprofiled gaps=1 | "
        "phasetrace@profiled | "
        "phasetrace@collection 1");
}

TEST_CASE("the help says which back ends have never run on a GPU") {
  for (const char* subcommand : {"run", "backends"})
    CHECK_CONTAINS(test::phasetrace({subcommand, "--help"}).out, "Never run on a GPU: nsys, ncu, cupti");
}

TEST_CASE("when a tool fails, the capture counts as failed and the work goes on") {
  if (!test::has_nvtx_module())
    return;
  const test::backend_run run;
  SECTION("at the start") {
    install_stand_in(run, "nsys", "version 2024.1.1", "start) echo no licence >&2; exit 1;;");
    check_work_went_on(run_stand_in(run, "nsys"),
                       "the capture of \"first\" failed: `nsys start` failed: no licence");
    CHECK(run.captures("failed") == 3);
  }
  SECTION("by ending well with no report") {
    install_stand_in(run, "nsys", "version 2024.1.1");
    check_work_went_on(run_stand_in(run, "nsys"), "`nsys stop` did not write " + run.output + "/nsys-");
    CHECK(run.captures("failed") == 2);
  }
}

TEST_CASE("a compiler that outlives its run goes on") {
  const test::temporary_folder folder;
  check_work_went_on(
      test::run({test::driven_host, "overlap"}, {"PHASETRACE_DIR=" + folder.path(), "PHASETRACE_SAMPLE=1",
                                                 "PHASETRACE_BACKEND_SOCKET=" + folder / "gone"}),
      "cannot reach the `phasetrace run` that drives the tool: No such file");
}

TEST_CASE("every wait for a tool is bounded, and its children are ended") {
  const test::backend_run run;
  SECTION("for its version") {
    install_stand_in(run, "perf", "", "--version) sleep 600 & wait;;");
    check_refused(run_stand_in(run, "perf", "1"), "was stopped after 1 s");
  }
  SECTION("for it to start the command") {
    install_stand_in(run, "perf", "version 6.1", "record) [ $3 = -o ] || { echo thinking; sleep 600; };;");
    check_refused(run_stand_in(run, "perf", "2"), "it had not started the command; it said: thinking");
  }
  SECTION("for an answer, only once") {
    install_stand_in(run, "perf", "version 6.1");
    check_work_went_on(run_stand_in(run, "perf", "2"), "perf did not answer \"enable\" in 2 s");
    CHECK(run.captures("failed") == 3);
  }
  SECTION("for it to end") {
    install_stand_in(
        run, "perf", "version 6.1",
        R"(record) [ $3 = -o ] || { while [ "$1" != -- ]; do shift; done; shift; "$@"; sleep 600; };;)");
    check_refused(run({"--backend", "perf", "--install-dir=~/tools", "--backend-timeout", "2", "--", "true"}),
                  "it had not ended, although the command had");
  }
}

TEST_CASE("a tool that fails to launch the command is quoted") {
  const test::backend_run run;
  install_stand_in(run, "perf", "version 6.1", "record) [ $3 = -o ] || { echo disk on fire >&2; exit 1; };;");
  check_refused(run_stand_in(run, "perf"), "perf did not start the command; it said: disk on fire");
}
