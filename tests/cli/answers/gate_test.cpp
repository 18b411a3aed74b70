// What passes a gate, and what does not.
#include "two_builds.hpp"

using test::json, test::outcome, test::take_steps, test::two_builds;

namespace {

void add_runs(const two_builds& builds, const std::string& side, const std::vector<long>& milliseconds) {
  for (std::size_t run = 0; run < milliseconds.size(); ++run)
    test::write_file(builds / side + "/trace-" + std::to_string(run + 1) + ".json",
                     '[' + test::span("optimise", 0, 1000 * milliseconds[run]) + ']');
}

/// "fold" is 10% slower, and the total 2%. A tiny phase doubles.
void record_slower_pass(const two_builds& builds) {
  for (const bool is_new : {false, true})
    builds.record(is_new ? "new" : "base", [&] {
      take_steps("parse", 80'000);
      take_steps("fold", is_new ? 22'000 : 20'000);
      take_steps("tiny", is_new ? 20 : 10);
    });
}

} // namespace

TEST_CASE("with an exact measure one run decides, and a gate can hold each phase") {
  const two_builds builds;
  record_slower_pass(builds);
  const auto gate = [&](const char* option, const char* limit) {
    return builds.diff({"--metric", "steps", option, limit, "--fail-undecided"});
  };
  CHECK(gate("--fail-above", "5").status == 0);
  CHECK(gate("--fail-above", "1").status == 1);
  CHECK(gate("--fail-phase-above", "10").status == 0);
  const outcome failed = gate("--fail-phase-above", "5");
  CHECK(failed.status == 1);
  CHECK(failed.err == "phasetrace: the phase fold changed by +10.0%, which is above the limit of 5%\n");
  CHECK_CONTAINS(failed.out, "+2.0% (exact)");
  CHECK_CONTAINS(builds.diff({"--metric", "steps", "--fail-phase-above", "5", "--markdown"}).out,
                 "- **Gate: failed**\n  - the phase `fold` changed");
}

TEST_CASE("diff's filters choose the rows, and do not change the gate") {
  const two_builds builds;
  record_slower_pass(builds);
  const outcome shown = builds.diff({"--metric", "steps", "--view", "flat", "--exclude", "^fold$", "--width",
                                     "50", "--fail-phase-above", "5"});
  CHECK((shown.status == 1 && test::contains(shown.out, "tiny") && !test::contains(shown.out, "fold")));
  for (std::size_t at = 0; at < shown.out.size(); at = shown.out.find('\n', at) + 1)
    CHECK(shown.out.find('\n', at) - at <= 50);
  CHECK(builds.diff_json({"--metric", "steps", "--threshold", "1"})["phases"].items.size() == 1);
  CHECK_CONTAINS(builds.diff({"--metric", "steps", "--view", "tree"}).out, "call tree");
  CHECK_CONTAINS(builds.diff({"--view", "tre"}).err, "tree");
}

TEST_CASE("a measure that differs between the runs of one side is tested as noisy") {
  const two_builds builds;
  for (const long steps : {1000, 1100, 900}) {
    builds.record("base", [&] { take_steps("fold", steps); });
    builds.record("new", [&] { take_steps("fold", steps + 20); });
  }
  const json found = builds.diff_json({"--metric", "steps", "--fail-above", "1"});
  CHECK((found["exact"].integer == 0 && found["gate"].text == "undecided"));
  CHECK_CONTAINS(builds.diff({"--metric", "steps"}).out, "not exact here");
  CHECK(builds.diff({"--metric", "steps", "--fail-above", "1"}).status == 0);
  CHECK(builds.diff({"--metric", "steps", "--fail-above", "1", "--fail-undecided"}).status == 1);
  CHECK(builds.diff({"--fail-undecided"}).status == 2);
}

TEST_CASE("a side that lost the measure has not become faster") {
  const two_builds builds;
  builds.record("base", [] { take_steps("fold", 1000); });
  builds.record("new", [] { PHASETRACE_PHASE("fold"); });
  const json found = builds.diff_json({"--metric", "steps", "--fail-above", "1"});
  CHECK((found["verdict"].text == "inconclusive" && found["gate"].text == "undecided"));
}

TEST_CASE("a new slow file fails the gate only with --all-jobs, and a crash with --fail-undecided") {
  const two_builds builds;
  for (const char* side : {"base", "new"})
    for (const char* file : {"a", "b"})
      builds.add(side, file, 100'000);
  builds.add("new", "slow", 200'000);
  const outcome lenient = builds.diff({"--fail-above", "5"});
  CHECK(lenient.status == 0);
  CHECK_CONTAINS(lenient.out, "the total leaves out 1 added job; --all-jobs counts them");
  const json strict = builds.diff_json({"--fail-above", "5", "--all-jobs"});
  CHECK((strict["gate"].text == "failed" && std::abs(strict["total"]["change"].real - 1) < 0.001));

  test::write_file(builds / "new/run-1/b.json",
                   R"({"traceEvents":[)" + test::span("Frontend", 0, 5) + R"(,{"pi)");
  CHECK(builds.diff({"--fail-above", "500", "--all-jobs"}).status == 0);
  CHECK(builds.diff({"--fail-above", "500", "--all-jobs", "--fail-undecided"}).status == 1);
}

TEST_CASE("a cold run hides no regression, makes none, and is named") {
  const two_builds builds;
  const bool is_new_cold = GENERATE(false, true);
  add_runs(builds, "base", {300, 101, 99, 100, 102});
  add_runs(builds, "new", {is_new_cold ? 400 : 131, 129, 130, 132, 128});
  const outcome gated = builds.diff({"--fail-above", "5"});
  CHECK(gated.status == 1);
  for (const char* part : {"outlier: run 1 of the base", "base/trace-1.json", "--warmup"})
    CHECK_CONTAINS(gated.out, part);
  CHECK(builds.diff_json()["odd_runs"].items.size() == (is_new_cold ? 2 : 1));

  add_runs(builds, "base", {101, 101, 99, 100, 102});
  add_runs(builds, "new", {300, 101, 99, 100, 102});
  CHECK(builds.diff_json({"--fail-above", "5"})["gate"].text == "passed");
}

TEST_CASE("where more runs would hardly help, diff advises another measure") {
  const two_builds builds;
  add_runs(builds, "base", {100, 160, 70, 130, 85});
  add_runs(builds, "new", {105, 150, 75, 140, 80});
  CHECK_CONTAINS(builds.diff({"--width", "200"}).out, "use --metric cpu_ns");
  CHECK_FALSE(test::contains(builds.diff().out, "runs a side"));
}

TEST_CASE("warm-up runs are made first and not kept") {
  const test::temporary_folder folder;
  const auto run = [&](const std::string& script) {
    return test::phasetrace(
        {"run", "-o", folder.path(), "--warmup", "2", "--repeat", "3", "--", "sh", "-c", script, METERED});
  };
  const outcome failed = run("echo ran; exit 3");
  CHECK((failed.status == 3 && failed.out == "ran\n" && test::files_in(folder.path()).empty()));
  CHECK(test::occurrences(run(R"(echo ran; "$0" 1 0)").out, "ran") == 5);
  const json report = test::json_from("report", folder.path());
  CHECK((report["runs"].items.size() == 3 && report["processes"].items.size() == 3));
}

TEST_CASE("a compile that fails passes the gate only if the base's failed alike") {
  const auto gate_with = [](const std::string& base, const std::string& changed) {
    const two_builds builds;
    for (const auto& [side, source] : {std::pair{"base", base}, {"new", changed}}) {
      test::write_file(builds / "good.tiny", "fn main() { return 1; }");
      test::write_file(builds / "other.tiny", source);
      for (const char* input : {"good.tiny", "other.tiny"})
        if (!source.empty() || *input == 'g')
          test::run({BINARY_DIR "/bin/tinyc", builds / input, builds / "out.c"},
                    {"PHASETRACE_DIR=" + builds / side, "PHASETRACE_RUN_ID=1"});
    }
    return builds.diff_json({"--metric", "count", "--all-jobs", "--fail-above", "50"})["gate"].text;
  };
  CHECK(gate_with("fn (", "fn (") == "passed");
  CHECK(gate_with("", "fn (") == "undecided");
  CHECK(gate_with("fn (", "fn main() { return 2; }") == "failed");
}

TEST_CASE("a change of exactly the limit passes") {
  const two_builds builds;
  builds.record("base", [] { take_steps("fold", 1000); });
  builds.record("new", [] { take_steps("fold", 1007); });
  CHECK(builds.diff({"--metric", "steps", "--fail-above", "0.7"}).status == 0);
}
