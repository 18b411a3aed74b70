// The measures that the runtime counts, in a real program: blocks, instructions, CPU time and memory.
#include "two_builds.hpp"

#include "support/perf_events.hpp"

#include <map>

using test::json;

namespace {

void run_metered(const std::string& folder, std::vector<std::string> options,
                 const std::vector<std::string>& arguments,
                 const std::vector<std::string>& environment = {}) {
  options.insert(options.begin(), {test::command, "run", "-o", folder});
  options.insert(options.end(), {"--", METERED});
  options.insert(options.end(), arguments.begin(), arguments.end());
  const test::outcome ended = test::run(options, environment);
  INFO(ended.err);
  REQUIRE(ended.status == 0);
}

/// By phase, and by phase and subject.
std::map<std::string, std::int64_t> own_amounts(const std::string& folder, const std::string& metric) {
  const json report = json::parse(
      test::phasetrace({"report", folder, "--metric", metric, "--view", "flat,subjects", "--json"}).out);
  CHECK(report["dropped"].items.empty());
  std::map<std::string, std::int64_t> found;
  for (const json& row : report["views"]["flat"]["tables"].at(0)["rows"].items)
    found[row["name"].text] = row["values"]["self"].integer;
  for (const json& table : report["views"]["subjects"]["tables"].items)
    for (const json& row : table["rows"].items)
      found[row["context"].text + ' ' + row["name"].text] = row["values"]["self"].integer;
  return found;
}

const char* const with_software_counter = "LD_PRELOAD=" SOFTWARE_COUNTER;

} // namespace

TEST_CASE("blocks are the same on any number of threads, whatever else the library does") {
  const test::temporary_folder folder;
  run_metered(folder / "first", {}, {"1", "0"});
  const std::map<std::string, std::int64_t> first = own_amounts(folder / "first", "blocks");
  const std::vector<std::string> options[] = {
      {}, {"--granularity", "0"}, {"--data", "tree"}, {"--cpu-time", "--memory"}, {"--log"}};
  long threads = 1;
  for (const std::vector<std::string>& each : options) {
    const std::string count = std::to_string(threads += 3);
    run_metered(folder / count, each, {count, "0"});
    CHECK((own_amounts(folder / count, "blocks") == first));
  }
  for (const char* name : {"sampled", "sampled again"})
    run_metered(folder / name, {"--sample=all"}, {"4", "0"}, {"PHASETRACE_SAMPLE_HZ=10000"});
  CHECK((own_amounts(folder / "sampled", "blocks") == own_amounts(folder / "sampled again", "blocks")));

  CHECK(own_amounts(folder / "first", "metric:blocks").at("fold") == 40);

  // Each phase has its own steps, and little else.
  const std::int64_t per_step = (first.at("schedule f200") - first.at("schedule f100")) / 30'000;
  REQUIRE(per_step >= 1);
  for (const auto& [name, steps] : {std::pair{"schedule f200", 40'000},
                                    {"parse f400", 40'000},
                                    {"fold f10", 20'000},
                                    {"task", 2000},
                                    {"link", 10'000},
                                    {"in library", 3000}}) {
    INFO(name << " has " << first.at(name));
    CHECK((first.at(name) >= steps * per_step && first.at(name) < steps * per_step + 1000));
  }
}

TEST_CASE("one run a side in blocks finds a pass that does 1% more, and nothing else") {
  const test::two_builds builds;
  run_metered(builds / "base", {}, {"2", "0"});
  run_metered(builds / "new", {}, {"2", "204"});
  const json found = builds.diff_json({"--metric", "blocks", "--fail-phase-above", "0.9"});
  CHECK((found["gate"].text == "failed" && found["exact"].integer == 1));
  CHECK(std::abs(found["phases"].with("name", "fold")["change"].real - 0.01) < 0.0005);
  for (const json& phase : found["phases"].items)
    CHECK(phase["verdict"].text == (phase["name"].text == "fold" ? "slower" : "same"));
  CHECK(builds.diff_json()["better_metric"].text == "blocks");
  CHECK_CONTAINS(builds.diff().out, "use --metric blocks");
}

TEST_CASE("blocks outside phases, and in a phase that exits, do not slip past the gate") {
  const std::string place = GENERATE("exit", "thread", "last");
  const test::two_builds builds;
  run_metered(builds / "base", {}, {place, "1000", "more"});
  run_metered(builds / "new", {}, {place, "4000", "more"});
  INFO(place);
  CHECK(builds.diff_json({"--metric", "blocks", "--fail-above", "1"})["gate"].text ==
        (place == "exit" ? "failed" : "undecided"));
  CHECK(builds.diff_json({"--metric", "blocks", "--fail-above", "4"})["gate"].text == "passed");
}

TEST_CASE("scaling in blocks can hold a pass to linear") {
  const test::temporary_folder folder;
  run_metered(folder.path(), {}, {"2", "0"});
  std::vector<std::string> command{"scaling", folder.path(), "--metric", "blocks", "--fail-above", "1.05"};
  const test::outcome whole = test::phasetrace(command);
  CHECK(whole.status == 1);
  CHECK_CONTAINS(whole.err, "schedule is above the limit of 1.05: its exponent is 2.00");
  command.insert(command.end(), {"--include", "^parse$"});
  const test::outcome linear_pass = test::phasetrace(command);
  CHECK((linear_pass.status == 0 && linear_pass.err.empty()));
}

TEST_CASE("the counter of instructions is read by phase, thread and process") {
  if (!test::perf_event_works(test::perf_event::task_clock))
    return test::note_skipped("reading a counter: the kernel forbids perf events");
  const test::temporary_folder folder;
  run_metered(folder.path(), {"--instructions"}, {"pages"}, {with_software_counter});
  const std::map<std::string, std::int64_t> found = own_amounts(folder.path(), "instructions");
  for (const auto& [name, pages] :
       {std::pair{"outer", 1000}, {"inner", 2000}, {"thread", 3000}, {"child", 4000}}) {
    INFO(name << " has " << found.at(name));
    CHECK((found.at(name) >= pages && found.at(name) < pages + 20));
  }
  CHECK_CONTAINS(test::phasetrace({"report", folder.path(), "--metric", "instructions"}).out,
                 "child took the most");
}

TEST_CASE("without a counter of instructions, run starts nothing, and a program carries on") {
  const test::temporary_folder folder;
  const test::outcome refused =
      test::run({test::command, "run", "-o", folder / "prof", "--instructions", "--", "echo", "started"},
                {with_software_counter, "NO_COUNTER=1"});
  CHECK((refused.status == 2 && refused.out.empty()));
  for (const char* part : {"no hardware counter", "blocks", "source_bytes", "cpu_ns"})
    CHECK_CONTAINS(refused.err, part);

  const test::outcome alone =
      test::run({METERED, "3", "0"}, {with_software_counter, "NO_COUNTER=1", "PHASETRACE_INSTRUCTIONS=1",
                                      "PHASETRACE_DIR=" + folder / "prof"});
  CHECK((alone.status == 0 && test::occurrences(alone.err, "no hardware counter") == 1));
  CHECK(test::json_from("report", folder / "prof")["dropped"]["uncounted_work"].integer >= 1);
}

TEST_CASE("CPU time and memory are noisy, and count once however deep the phase") {
  const test::two_builds builds;
  for (const char* side : {"base", "new"})
    run_metered(builds / side, {"--cpu-time", "--memory"}, {"pages"});
  const json report = test::json_from("report", builds / "base");
  CHECK(builds.diff_json()["counts"].items.empty());
  for (const char* metric : {"cpu_ns", "rss_growth_bytes"}) {
    std::int64_t outermost = 0;
    for (const json& root : report["tree"].items)
      outermost += root["own_metrics"][metric].integer;
    const json found = builds.diff_json({"--metric", metric});
    CHECK(std::abs(found["total"]["base"].real - static_cast<double>(outermost)) < 1);
    CHECK((found["exact"].integer == 0 && found["verdict"].text == "inconclusive"));
  }
}
