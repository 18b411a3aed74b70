// Every answer follows --metric.
#include "two_builds.hpp"

using test::json;

namespace {

/// The phase that takes longest has the fewest steps.
void compile_in_steps() {
  phasetrace::phase outer{"compile"};
  test::fake_clock::pass(50'000'000);
  outer.add("steps", 100);
  test::take_steps("parse", 200, "a.c");
  test::take_steps("fold", 300, "f");
  test::take_steps("fold", 400, "g");
}

std::string in_steps(std::vector<std::string> arguments, const std::string& metric = "steps") {
  arguments.insert(arguments.end(), {"--metric", metric});
  const test::outcome ended = test::phasetrace(arguments);
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  return ended.out;
}

} // namespace

TEST_CASE("the report and its views follow the measure") {
  const test::two_builds builds;
  builds.record("base", compile_in_steps);
  const std::string path = builds / "base";
  CHECK_CONTAINS(test::phasetrace({"report", path}).out, "compile took the most");
  CHECK_CONTAINS(in_steps({"report", path}), "fold took the most: 700 (70.0%)");
  CHECK(in_steps({"report", path}, " Steps ") == in_steps({"report", path}));
  CHECK_CONTAINS(in_steps({"report", path}, "count"), "fold took the most: 2 (50.0%)");

  const json report = json::parse(in_steps({"report", path, "--view", "tree,subjects", "--json"}));
  const json& root = report["views"]["tree"]["tables"].at(0)["rows"].at(0)["values"];
  CHECK((root["total"].integer == 1000 && root["self"].integer == 100));
  CHECK(report["views"]["subjects"]["tables"].at(0)["rows"].at(0)["name"].text == "g");
  CHECK((report["metric"].text == "steps" && report["thread_ns"].integer == 53'000'000));
}

TEST_CASE("the exports follow the measure") {
  const test::two_builds builds;
  builds.record("base", compile_in_steps);
  const auto exported = [&](const char* format) {
    return in_steps({"export", builds / "base", "--format", format, "-o", "-"});
  };
  CHECK(exported("folded") == "compile 100\ncompile;fold 700\ncompile;parse 200\n");
  const json viewed = json::parse(exported("speedscope"))["profiles"].at(0);
  CHECK((viewed["unit"].text == "none" && viewed["endValue"].integer == 1000));
  CHECK_CONTAINS(exported("html"), "fold took the most: 700");
}

TEST_CASE("a measure that was not recorded is refused, with the way to get it") {
  const test::two_builds builds;
  for (const char* side : {"base", "new"})
    builds.record(side, compile_in_steps);
  const std::vector<std::string> commands[] = {
      {"report"}, {"scaling"}, {"export", "--format", "folded", "-o", "-"}, {"diff", builds / "new"}};
  for (std::vector<std::string> command : commands) {
    command.insert(command.end(), {builds / "base", "--metric", "cpu_ns"});
    const test::outcome refused = test::phasetrace(command);
    CHECK((refused.status == 2 && refused.out.empty()));
    CHECK_CONTAINS(refused.err, "(run --cpu-time records it); there are: count, steps, wall");
  }
}

TEST_CASE("in any tree of phases, diff's totals and self amounts are those that were added") {
  test::noise random{5};
  for (int trial = 0; trial < 10; ++trial) {
    const test::two_builds builds;
    std::map<std::string, std::map<std::string, std::int64_t>> added;
    for (const char* side : {"base", "new"}) {
      const std::function<void(int)> nest = [&](int depth) {
        const std::string name = "p" + std::to_string(static_cast<int>(4 * random.uniform()));
        const auto steps = static_cast<std::int64_t>(1 + 1000 * random.uniform());
        phasetrace::phase guard{name};
        PHASETRACE_COUNT("steps", steps);
        added[side][name] += steps;
        while (depth < 5 && random.uniform() < 0.6)
          nest(depth + 1);
      };
      builds.record(side, [&] { nest(0); });
    }
    const json found = builds.diff_json({"--metric", "steps"});
    for (auto& [side, by_phase] : added) {
      std::int64_t sum = 0;
      for (const json& phase : found["phases"].items) {
        CHECK(phase[side].integer == by_phase[phase["name"].text]);
        sum += by_phase[phase["name"].text];
      }
      CHECK(found["total"][side].integer == sum);
    }
  }
}

TEST_CASE("an outermost phase's metric is not added to another subject's total") {
  const test::two_builds builds;
  builds.record("base", [] {
    test::take_steps("fold", 1, "first");
    test::take_steps("fold", 100, "second");
  });
  CHECK(test::named(test::subject(test::read(builds / "base"), "fold", "first").metrics, "steps")
            .value.as_integer() == 1);
}
