// The real nsys and ncu. The driver gives nsys the options that keep it from downloading symbols.
#include "launch/backends/driver.hpp"
#include "launch/backends/ncu.hpp"
#include "tools.hpp"

#include <map>
#include <sstream>

namespace {

namespace cli = phasetrace::cli;

/// Empty, for PATH, unless .ci/run has installed them.
std::string nsight_folder() {
  const std::string folder = BINARY_DIR "/oracles/nsight";
  return std::filesystem::exists(folder) ? folder : "";
}

bool has_nsight(const std::string& name) {
  if (!cli::find_tool(name, nsight_folder()).empty())
    return test::has_nvtx_module();
  test::note_skipped("the back end " + name + ": it is not installed");
  return false;
}

test::outcome run_under(const test::backend_run& run, const std::string& name,
                        std::vector<std::string> words) {
  words.insert(words.begin(), {"--backend", name, "--install-dir", nsight_folder()});
  return run(words);
}

/// ncu unpacks its sections there.
class other_home {
public:
  explicit other_home(const std::string& folder) { setenv("HOME", folder.c_str(), 1); }
  ~other_home() { setenv("HOME", before_.c_str(), 1); }
  other_home(const other_home&) = delete;
  other_home& operator=(const other_home&) = delete;

private:
  const std::string before_ = std::getenv("HOME") != nullptr ? std::getenv("HOME") : "/";
};

using range_counts = std::map<std::string, int>;

/// By `nsys stats`. It leaves a database beside the report.
range_counts ranges_in(const test::backend_run& run, const std::string& report) {
  std::istringstream lines{
      test::run({"env", "TMPDIR=" + run.home.path(), cli::find_tool("nsys", nsight_folder()), "stats", "-q",
                 "-r", "nvtx_sum", "-f", "csv", report})
          .out};
  range_counts counts;
  for (std::string line; std::getline(lines, line);)
    if (test::contains(line, ",PushPop,"))
      counts[line.substr(line.rfind(',') + 1)] =
          std::stoi(line.substr(line.find(',', line.find(',') + 1) + 1));
  return counts;
}

} // namespace

TEST_CASE("nsys shows the example compiler's profiled phase, and nothing outside it") {
  if (!has_nsight("nsys"))
    return;
  const test::backend_run run;
  const std::string compiler = BINARY_DIR "/bin/tinyc", source = SOURCE_DIR "/examples/compiler/sample.tiny";
  const test::outcome ended =
      run_under(run, "nsys", {"--region-args", "--stats=true", "--", compiler, source, run.home / "a.c"});
  CHECK(ended.status == 0);
  CHECK(ended.out.empty());
  CHECK_CONTAINS(ended.err, "phasetrace:remove dead code");
  REQUIRE(run.reports(".nsys-rep").size() == 1);
  CHECK(run.reports(".sqlite").empty());
  CHECK(ranges_in(run, run.reports(".nsys-rep")[0]) == range_counts{{"phasetrace:optimise", 1},
                                                                    {"phasetrace:inline", 9},
                                                                    {"phasetrace:simplify", 9},
                                                                    {"phasetrace:remove dead code", 9}});
}

TEST_CASE("each collection of nsys has a report of its own, with registered ranges and marks") {
  if (!has_nsight("nsys"))
    return;
  const test::backend_run run;
  const test::outcome ended =
      run_under(run, "nsys", {"--backend-args", "-t cuda", "--", test::driven_host, "overlap"});
  CHECK(ended.status == 3);
  CHECK(ended.out == "done\n");
  CHECK(run.captures("succeeded") == 3);
  const std::vector<std::string> reports = run.reports(".nsys-rep");
  REQUIRE(reports.size() == 2);
  CHECK_CONTAINS(reports[1], "-2-___a_b_p.nsys-rep");
  CHECK(ranges_in(run, reports[0]) == range_counts{{"phasetrace:first", 1},
                                                   {"phasetrace:nested", 1},
                                                   {"phasetrace:second", 1},
                                                   {"phasetrace:late", 1}});
  if (test::has_program("sqlite3")) {
    const char* const query = "select text from NVTX_EVENTS where eventType = 34;"
                              "select value, int64Value from NVTX_EVENTS join StringIds on textId = id "
                              "where int64Value is not null";
    CHECK(test::run({"sqlite3", run.reports(".sqlite").at(0), query}).out == "cache/hit\nlate|42\n");
  } else {
    test::note_skipped("NVTX marks: sqlite3 is not installed");
  }
  CHECK(ranges_in(run, reports[1]) == range_counts{{"phasetrace:../a b%p", 1}});
}

TEST_CASE("a plain phase that opens a capture is in its own report, and a killed one leaves a report too") {
  if (!has_nsight("nsys"))
    return;
  const test::backend_run run;
  const test::outcome ended =
      run_under(run, "nsys",
                {"--sample=all", "--", "sh", "-c",
                 R"(PHASETRACE_SAMPLE_FILTER=between "$0" overlap; exec "$0" die)", test::driven_host});
  CHECK(ended.status == 128 + 9);
  REQUIRE(run.reports(".nsys-rep").size() == 2);
  CHECK(ranges_in(run, run.reports(".nsys-rep")[0]) == range_counts{{"phasetrace:between", 1}});
}

TEST_CASE("the back end nvtx shows every phase to a tool that the user launches") {
  if (!has_nsight("nsys"))
    return;
  const test::backend_run run;
  const std::string report = run.home / "own.nsys-rep";
  run({"--backend", "nvtx", "--", "env", "TMPDIR=" + run.home.path(), cli::find_tool("nsys", nsight_folder()),
       "profile", "--trace=nvtx", "--sample=none", "--cpuctxsw=none", "--resolve-symbols=false", "-o", report,
       test::driven_host, "overlap"});
  const range_counts ranges = ranges_in(run, report);
  CHECK(ranges.size() == 6);
  CHECK(ranges.count("phasetrace:between") == 1);
}

TEST_CASE("the ranges that ncu is told to leave out cover all but the collections") {
  if (!has_nsight("nsys"))
    return;
  if (!test::has_program("sqlite3"))
    return test::note_skipped("the ranges for ncu: sqlite3 is not installed");
  const test::backend_run run;
  // nsys needs no GPU to see them, so it launches the command for a script that stands in for ncu.
  const std::string report = run.home / "seen";
  test::write_file(run.home / "ncu", R"(#!/bin/sh
    case $1 in --version) echo Version 2026.1.0;; --help) echo '  --nvtx-include arg';; esac
    while [ $# -gt 3 ]; do shift; done
    [ "$2" != --enter-command ] || exec ')" +
                                         cli::find_tool("nsys", nsight_folder()) +
                                         "' profile --trace=nvtx --sample=none --cpuctxsw=none "
                                         "--resolve-symbols=false --export=sqlite -o '" +
                                         report + "' \"$@\"\n");
  std::filesystem::permissions(run.home / "ncu", std::filesystem::perms::owner_all);
  run({"--backend", "ncu", "--install-dir=~", "--backend-args", "--nvtx-include a/", "--", test::driven_host,
       "overlap"});
  const char* const query = "select value, (select group_concat(text) from NVTX_EVENTS as around "
                            "  where around.eventType = 60 and around.start < phase.start "
                            "  and phase.end < coalesce(around.end, 9e18)) "
                            "from NVTX_EVENTS as phase join StringIds on textId = id "
                            "where value in ('nested', 'late', 'between') order by start";
  CHECK(test::run({"sqlite3", report + ".sqlite", query}).out ==
        "nested|profiled,collection 1\nlate|profiled,collection 1\nbetween|unprofiled\n");
}

TEST_CASE("the options of nsys and ncu are checked against their help") {
  const test::backend_run run;
  const auto refusal = [&](const char* name, const char* launch, const char* region) {
    const test::outcome ended =
        run_under(run, name, {"--backend-args", launch, "--region-args", region, "true"});
    CHECK(ended.status == 2);
    return ended.err;
  };
  if (has_nsight("nsys")) {
    const std::string said = refusal("nsys", "--output=x -ox -s none --cuda-memory-usage true",
                                     "--nvtx-domain-exclude=a -tnvtx --backtrace=fp --sess s");
    CHECK(test::occurrences(said, "conflicts with") == 3);
    CHECK(test::occurrences(said, "belongs in --region-args") == 1);
    CHECK(test::occurrences(said, "belongs in --backend-args") == 2);
  }
  if (has_nsight("ncu")) {
    const std::string said = refusal("ncu", "--export=x -ox --list-sets --page raw -k a --set full",
                                     "--set full -k a --csv --open-in-ui");
    CHECK(test::occurrences(said, "conflicts with") == 4);
    CHECK(test::occurrences(said, "belongs in") == 2);
    CHECK_CONTAINS(said, "\"--page\" in --backend-args belongs in --region-args");
    CHECK_CONTAINS(said, "\"--set\" in --region-args belongs in --backend-args");
  }
}

TEST_CASE("with no GPU, ncu is refused before the command starts") {
  if (!has_nsight("ncu"))
    return;
  if (std::filesystem::exists("/dev/nvidiactl"))
    return test::note_skipped("ncu's error for a missing GPU: there is one");
  const test::backend_run run;
  const test::outcome ended = run_under(run, "ncu", {"--", "echo", "started"});
  CHECK(ended.status == 2);
  CHECK(ended.out.empty());
  CHECK_CONTAINS(ended.err, "failed to connect to the CUDA driver");
}

TEST_CASE("ncu cuts and prints one of its sample reports") {
  if (!has_nsight("ncu"))
    return;
  const test::backend_run run;
  const other_home home{run.home.path()};
  const auto ncu = cli::outside_tool::open("ncu", nsight_folder(), 120);
  REQUIRE(ncu);
  CHECK(ncu->version() >= cli::tool_version{2024, 3, 0});
  const std::filesystem::path sample = std::filesystem::canonical(ncu->path()).parent_path() /
                                       "extras/samples/instructionMix/sobelFloat.ncu-rep";
  if (!std::filesystem::exists(sample))
    return test::note_skipped("cutting ncu's reports: its samples are not installed");

  const std::string stem = run.home / "50%p", whole = stem + ".ncu-rep";
  const auto cut = cli::cut_ncu_report(*ncu, sample, "--kernel-name", "Sobel", whole);
  INFO(cut.error());
  REQUIRE((cut && *cut));
  const auto printed = ncu->run({"--import", whole});
  REQUIRE(printed);
  CHECK_CONTAINS(*printed, "Sobel<float>");

  // As the report of a run. It has no NVTX ranges, so the collection is empty.
  const auto driver = cli::make_ncu_driver({*ncu, run.temporary()});
  REQUIRE(driver->launch(stem));
  const cli::findings found = driver->finish({{1, "autotune"}}, [] { return false; });
  CHECK(found.warnings.empty());
  CHECK(found.printed == "collection 1, of autotune: no kernels\n");
  CHECK(found.reports == std::vector<std::string>{whole});
  CHECK_CONTAINS(found.command_to_open, "ncu-ui '" + whole + '\'');
}
