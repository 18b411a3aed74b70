// Telling a change from noise, and comparing only what can be compared.
#include "two_builds.hpp"

#include "compare/comparator.hpp"
#include "compare/statistics.hpp"

#include <phasetrace/events.hpp>

#include <filesystem>
#include <iostream>

namespace cli = phasetrace::cli;
using test::json, test::outcome, test::span, test::two_builds;

namespace {

struct conditions {
  /// Of each phase by itself, and of a whole run.
  double noise = 0.05, shared_noise = 0;
  /// How much the phases' own noises differ.
  double unevenness = 0;
  /// The new runs' times, over the base's: of the guilty phase, and of the others.
  double loss = 1.3, common_loss = 1;
};

/// Five runs a side of 50 phases, from 10 ms to 1 s long. In the new runs `guilty` takes longer, for
/// `why`.
cli::comparison trial(test::noise& random, const conditions& given, std::size_t guilty, cli::cause why) {
  static std::vector<std::string> names;
  std::vector<std::pair<double, double>> times_and_noises;
  while (times_and_noises.size() < 50) {
    names.push_back("phase " + std::to_string(names.size()));
    const double ns = 1e7 * std::pow(100, random.uniform());
    times_and_noises.emplace_back(ns, given.noise * random.factor(given.unevenness));
  }
  names.resize(50);
  cli::comparator sums{{5, 5}};
  for (std::size_t run = 0; run < 10; ++run) {
    phasetrace::profile all;
    const double shared = random.factor(given.shared_noise);
    for (std::size_t at = 0; at < names.size(); ++at) {
      const bool is_hit = run >= 5 && at == guilty;
      const auto [usual_ns, noise] = times_and_noises[at];
      phasetrace::subject_row& row = all.subjects.emplace_back();
      row.phase = names[at];
      row.subject = "a.c";
      row.count = row.sized_count = is_hit && why == cli::cause::calls ? 130 : 100;
      row.size_sum =
          static_cast<std::int64_t>(row.count) * (is_hit && why == cli::cause::input_size ? 1300 : 1000);
      row.total_ns = row.self_ns = std::llround(usual_ns * shared * random.factor(noise) *
                                                (is_hit     ? given.loss
                                                 : run >= 5 ? given.common_loss
                                                            : 1));
      static_cast<phasetrace::phase_totals&>(all.phases.emplace_back()) = row;
      all.phases.back().name = row.phase;
      all.thread_ns += row.self_ns;
    }
    sums.add_run(run / 5, all);
  }
  return sums.finish();
}

int false_alarms(const conditions& given, int trials) {
  test::noise random{2};
  const auto is_flagged = [](const cli::row_change& row) { return row.is_flagged(); };
  int alarms = 0;
  for (int at = 0; at < trials; ++at) {
    const cli::comparison found = trial(random, given, SIZE_MAX, {});
    alarms += found.total.is_flagged() || std::any_of(found.phases.begin(), found.phases.end(), is_flagged) ||
              std::any_of(found.subjects.begin(), found.subjects.end(), is_flagged);
  }
  return alarms;
}

} // namespace

TEST_CASE("critical values are those of the tables") {
  CHECK(std::abs(cli::critical_t(0.05, 1) - 12.706) < 1e-3);
  CHECK(std::abs(cli::critical_t(0.01, 8) - 3.355) < 1e-3);
  CHECK(std::abs(cli::critical_t(0.001, 120) - 3.373) < 1e-3);
  CHECK(std::abs(cli::trigamma(1) - M_PI * M_PI / 6) < 1e-6);
  CHECK(std::abs(cli::digamma(1) + 0.5772157) < 1e-6);
}

TEST_CASE(
    "in 1,000 trials, at most 5% raise a false alarm and at least 95% find a regression with its cause") {
  test::noise random{1};
  int found = 0;
  for (std::size_t at = 0; at < 1000; ++at) {
    const auto why = static_cast<cli::cause>(1 + at % 3);
    const cli::comparison compared = trial(random, {}, at % 50, why);
    const cli::row_change& row = test::named(compared.phases, "phase " + std::to_string(at % 50));
    found += row.outcome == cli::verdict::slower && row.why == why;
  }
  const int alarms = false_alarms({}, 1000);
  std::cout << "diff: " << alarms << " false alarms and " << found << " regressions found, of 1000 each\n";
  CHECK(alarms <= 50);
  CHECK(found >= 950);
}

TEST_CASE("pooling the noise stays honest when phases differ in it, or share it") {
  const int uneven = false_alarms({0.05, 0, 0.7}, 1000), shared = false_alarms({0.02, 0.05, 0}, 1000);
  std::cout << "diff: " << uneven << " false alarms with uneven noise and " << shared
            << " with shared, of 1000 each\n";
  CHECK(uneven <= 50);
  CHECK(shared <= 50);
}

TEST_CASE("a machine's drift hides no phase's loss, and a change in all the others does not make one") {
  test::noise random{3};
  int found = 0, blamed = 0, cleared = 0;
  for (int at = 0; at < 200; ++at) {
    // With all phases doubled and no noise, the longest comes first.
    test::noise same = random;
    const std::string name{trial(same, {0, 0, 0, 1, 2}, SIZE_MAX, {}).phases[0].name};
    const std::size_t guilty = std::stoul(name.substr(name.find(' ')));
    const auto verdict_with = [&](test::noise numbers, double loss, double common_loss) {
      const cli::comparison compared = trial(numbers, {0.01, 0.05, 0, loss, common_loss}, guilty, {});
      return test::named(compared.phases, name).outcome;
    };
    found += verdict_with(random, 1.1, 1) == cli::verdict::slower;
    blamed += verdict_with(random, 1, 0.8) == cli::verdict::slower;
    cleared += verdict_with(random, 1.1, 1.1) == cli::verdict::same;
    random = same;
  }
  std::cout << "diff: under drift, " << found << " losses found, " << blamed << " phases wrongly blamed and "
            << cleared << " wrongly cleared, of 200 each\n";
  CHECK(found >= 180);
  CHECK(blamed <= 10);
  CHECK(cleared <= 2);
}

TEST_CASE("diff tells recordings' runs by their ids, names the cause, and compares counts exactly") {
  const two_builds builds;
  const test::fake_clock clock;
  for (int run = 0; run < 6; ++run) {
    const bool is_new = run >= 3;
    phasetrace::session_options options;
    options.directory = builds / (is_new ? "new" : "base");
    const phasetrace::session session{options};
    const auto work = [run](const char* name, int calls, int size, std::uint64_t us) {
      for (int call = 0; call < calls; ++call) {
        const phasetrace::phase guard{name, phasetrace::subject{"f", size}};
        test::fake_clock::pass(us * static_cast<std::uint64_t>(1000 + run % 3));
      }
    };
    const phasetrace::phase outer{"compile"};
    work("calls", is_new ? 15 : 10, 10, 100);
    work("size", 10, is_new ? 12 : 10, is_new ? 144 : 100);
    work("unit", 10, 10, is_new ? 130 : 100);
    work("steady", 10, 10, 100);
    work("gain", is_new ? 9 : 10, 10, 100);
    phasetrace::record_scalar("nodes", (std::int64_t{1} << 60U) + (is_new ? 1 : 0));
  }
  const json found = builds.diff_json();
  const json& phases = found["phases"];
  CHECK((found["verdict"].text == "slower" && found["base_runs"].integer == 3));
  CHECK((phases.at(0)["name"].text == "calls" && phases.at(0)["cause"].text == "more_calls"));
  CHECK((phases.at(1)["name"].text == "size" && phases.at(1)["cause"].text == "larger_input"));
  CHECK((phases.at(2)["name"].text == "unit" && phases.at(2)["cause"].text == "slower_per_unit"));
  CHECK((phases.at(3)["cause"].is_null && phases.at(3)["cause_of_gain"].text == "fewer_calls"));
  CHECK((phases.at(2)["interval"].at(0).real < 0.3 && phases.at(2)["interval"].at(1).real > 0.3));
  CHECK(phases.with("name", "steady")["verdict"].text == "same");
  CHECK(phases.with("name", "compile")["verdict"].text == "same");
  CHECK(found["subjects"].at(0)["subject"].text == "f");
  CHECK(found["counts"].with("name", "nodes")["new"].at(0).integer == (std::int64_t{1} << 60U) + 1);
  CHECK(found["tree"].at(0)["children"].with("name", "calls")["new_count"].real == 15);
  CHECK_CONTAINS(builds.diff().out, "calls: more calls (10 to 15)");
}

TEST_CASE("the gate fails only beyond the limit and the noise") {
  const two_builds builds;
  builds.add("base", "a", 100'000);
  builds.add("new", "a", 110'000);
  CHECK(builds.diff().status == 0);
  CHECK(builds.diff({"--fail-above", "5"}).status == 1);
  const outcome unsure = builds.diff({"--fail-above", "9.5"}), passed = builds.diff({"--fail-above", "20"});
  CHECK((passed.status == 0 && passed.err.empty() && unsure.status == 0));
  CHECK_CONTAINS(unsure.err, "warning: inconclusive");

  const outcome single = test::phasetrace(
      {"diff", builds / "base/run-0", builds / "new/run-0/a.json", "--json", "--fail-above", "5"});
  CHECK((single.status == 0 && json::parse(single.out)["verdict"].text == "inconclusive"));
  CHECK_CONTAINS(single.err, "repeat each side");
  CHECK(json::parse(single.out)["gate"].text == "undecided");
  CHECK(json::parse(builds.diff({"--fail-above", "5%", "--json"}).out)["gate"].text == "failed");
  CHECK(test::phasetrace({"diff", builds / "base"}).status == 2);
  CHECK(test::phasetrace({"diff", builds / "base", builds / "missing"}).status == 2);
}

TEST_CASE("jobs that were added, removed or died are set apart, and make nothing faster") {
  const two_builds builds;
  for (const char* file : {"kept1", "kept2", "crashed", "removed"})
    builds.add("base", file, 100'000);
  for (const char* file : {"kept1", "kept2", "added"})
    builds.add("new", file, 100'000);
  CHECK(builds.diff_json()["verdict"].text == "same");

  test::write_file(builds / "new/run-1/crashed.json",
                   R"({"traceEvents":[)" + span("Frontend", 0, 5) + R"(,{"pi)");
  builds.add("new", "kept1", 50'000);
  const json found = builds.diff_json();
  CHECK((found["verdict"].text == "inconclusive" && found["jobs_compared"].integer == 2));
  CHECK(found["total"]["base_ns"].integer / 1'000'000 == 200);
  for (const auto& [name, state] :
       {std::pair{"crashed.json", "died"}, {"removed.json", "removed"}, {"added.json", "added"}})
    CHECK(found["jobs_apart"].with("name", name)["state"].text == state);
  CHECK_CONTAINS(builds.diff({"--fail-above", "5"}).err, "did not finish");
}

TEST_CASE("a recording of a process that was killed is not compared") {
  if (!std::filesystem::exists(test::ending)) {
    test::note_skipped("the scenarios are not built");
    return;
  }
  const two_builds builds;
  for (int run = 0; run < 3; ++run) {
    test::run({test::ending, "return"}, {"PHASETRACE_DIR=" + builds / "base"});
    test::run({test::ending, "SIGKILL"}, {"PHASETRACE_DIR=" + builds / "new"});
  }
  const json found = builds.diff_json();
  CHECK((found["verdict"].text == "inconclusive" && found["phases"].items.empty()));
  CHECK(found["jobs_apart"].at(0)["new_unfinished"].integer == 3);
}

TEST_CASE("a build that stopped early, and left no files for the rest, is not faster") {
  const two_builds builds;
  for (const char* file : {"first", "second"})
    builds.add("base", file, 100'000);
  builds.add("new", "first", 50'000);
  CHECK(builds.diff_json()["verdict"].text == "inconclusive");
  CHECK_CONTAINS(builds.diff().out, "did its build stop early?");
  CHECK_CONTAINS(builds.diff({"--fail-above", "5"}).err, "inconclusive");
}

TEST_CASE("names stay text in markdown") {
  const two_builds builds;
  builds.add("base", "a", 100'000, "x|`y` <b>@z\\n");
  builds.add("new", "a", 200'000, "x|`y` <b>@z\\n");
  CHECK_CONTAINS(builds.diff({"--markdown"}).out, "| `` x\\|`y` <b>@z\\n `` | +100 ms | +100% |");
}
