// Finding how a phase's time grows with its input.
#include "traces.hpp"

#include "scaling/fit.hpp"

#include <functional>
#include <iostream>

namespace cli = phasetrace::cli;
using test::json;

namespace {

using law = std::function<double(double)>;

/// Subjects with sizes from 10 to `largest`, spread evenly on a logarithmic scale.
cli::phase_growth planted(test::noise& random, const law& time_of, double deviation, int subjects = 40,
                          double largest = 5000) {
  cli::phase_growth phase;
  for (int at = 0; at < subjects; ++at) {
    const double size = std::round(10 * std::pow(largest / 10, at / (subjects - 1.0)));
    phase.points.push_back({"", size, 1, time_of(size) * random.factor(deviation)});
  }
  cli::fit_growth(phase);
  return phase;
}

double linear(double size) { return 100 * size; }
double quadratic(double size) { return size * size; }

} // namespace

TEST_CASE("planted growth comes out within 0.15 of its noiseless slope") {
  const law n_log_n = [](double size) { return 20 * size * std::log(size); };
  test::noise random{1};
  double worst = 0;
  for (const law& time_of : {law{linear}, n_log_n, law{quadratic}}) {
    const double slope = std::log(time_of(5000) / time_of(10)) / std::log(500);
    for (int trial = 0; trial < 100; ++trial) {
      const cli::growth_fit fit = planted(random, time_of, 0.1).fit.value();
      worst = std::max(worst, std::abs(fit.curve.exponent() - slope));
      REQUIRE(fit.r2 > 0.95);
      if (slope < 1.01 || slope > 1.9)
        REQUIRE(fit.is_superlinear == (slope > 1.9));
    }
  }
  std::cout << "scaling: the worst miss of 300 is " << worst << '\n';
  CHECK(worst <= 0.15);
}

TEST_CASE("thousands of small, noisy subjects do not hide a quadratic") {
  test::noise random{3};
  cli::phase_growth phase = planted(random, quadratic, 0.1, 8);
  for (int at = 0; at < 5000; ++at)
    phase.points.push_back({"", 10, 1, quadratic(10) * random.factor(1)});
  cli::fit_growth(phase);
  CHECK(phase.fit.value().is_superlinear);
}

TEST_CASE("a fixed cost neither hides a quadratic nor makes one") {
  test::noise random{2};
  for (int trial = 0; trial < 30; ++trial) {
    // A straight line through these points has a slope of about 0.75.
    const cli::growth_fit hidden = planted(
                                       random, [](double size) { return 2e5 + quadratic(size); }, 0.05)
                                       .fit.value();
    CHECK((hidden.is_superlinear && std::abs(hidden.curve.exponent() - 2) < 0.15));
    CHECK(std::abs(hidden.curve.fixed / 2e5 - 1) < 0.1);
    CHECK_FALSE(planted(
                    random, [](double size) { return 5e4 + linear(size); }, 0.05)
                    .fit.value()
                    .is_superlinear);
    CHECK_FALSE(planted(
                    random, [](double) { return 1e4; }, 0.3)
                    .fit.value()
                    .is_superlinear);
  }
}

TEST_CASE("one slow subject makes no phase superlinear") {
  test::noise random{3};
  for (const int subjects : {6, 12, 40}) {
    CHECK_FALSE(planted(
                    random, [](double size) { return size == 5000 ? 1e7 : 1e4; }, 0.05, subjects)
                    .fit.value()
                    .is_superlinear);
    CHECK_FALSE(
        planted(
            random, [](double size) { return linear(size) * (size == 5000 ? 50 : 1); }, 0.05, subjects)
            .fit.value()
            .is_superlinear);
  }
}

TEST_CASE("calls that grow with the size count, and calls that only vary do not") {
  test::noise random{4};
  cli::phase_growth per_loop, varying;
  for (double size = 10; size < 5000; size = std::round(size * 1.3)) {
    const double calls = std::ceil(20 * random.uniform());
    per_loop.points.push_back({"", size, size / 10, size / 10 * linear(size)});
    varying.points.push_back({"", size, calls, calls * linear(size)});
  }
  cli::fit_growth(per_loop);
  cli::fit_growth(varying);
  CHECK(std::abs(per_loop.fit.value().curve.exponent() - 2) < 0.02);
  CHECK(std::abs(varying.fit.value().curve.exponent() - 1) < 0.02);
}

TEST_CASE("scaling lists the worst inputs, and invents no exponent") {
  const test::temporary_folder folder;
  // A file for each size, all with a subject of the same name.
  for (long size = 16; size <= 1024; size *= 2) {
    std::vector<std::string> events{test::span("square", 0, 50 + size * size, "main", size),
                                    test::span("narrow", 2'000'000, size, "main", 2000 + size),
                                    test::span("bare", 3'000'000, size)};
    if (size < 200)
      events.push_back(test::span("few", 4'000'000, size * size, "main", size));
    test::write_file(folder / (std::to_string(size) + ".json"), test::clang_trace(events));
  }
  const json found = test::json_from("scaling", folder.path());
  const json& square = found["phases"].at(0);
  CHECK((square["name"].text == "square" && square["points"].integer == 7 &&
         square["superlinear"].integer == 1));
  CHECK((std::abs(square["exponent"].real - 2) < 0.02 && square["r2"].real > 0.99));
  CHECK(square["inputs"].at(0)["size"].real == 1024);
  for (const auto& [name, reason] : {std::pair{"narrow", "narrow_range"}, {"few", "too_few_points"}}) {
    CHECK(found["phases"].with("name", name)["exponent"].is_null);
    CHECK(found["phases"].with("name", name)["reason"].text == reason);
  }
  CHECK(found["phases_without_sizes"].at(0).text == "bare");
  CHECK_CONTAINS(test::phasetrace({"scaling", folder.path()}).out, "few: too few points");

  test::write_file(folder / "again/16.json", test::read_file(folder / "16.json"));
  CHECK(test::json_from("scaling", folder.path())["phases"].at(0)["total_ns"].integer ==
        square["total_ns"].integer);

  test::write_file(folder / "plain/a.json", test::clang_trace({test::span("bare", 0, 1)}));
  CHECK_CONTAINS(test::phasetrace({"scaling", folder / "plain"}).out, "--hook llvm");
}

TEST_CASE("exponential growth is told from polynomial, even in a narrow range") {
  test::noise random{6};
  const auto from_10_to_21 = [&random](const law& time_of) {
    cli::phase_growth phase;
    for (int size = 10; size <= 21; ++size)
      phase.points.push_back({"", static_cast<double>(size), 1, time_of(size) * random.factor(0.1)});
    cli::fit_growth(phase);
    return phase;
  };
  for (int trial = 0; trial < 50; ++trial) {
    const cli::phase_growth doubling =
        from_10_to_21([](double size) { return 10e3 + 12.4 * std::exp2(size); });
    CHECK(std::abs(doubling.fit.value().exponential.value().factor - 2) < 0.15);
    CHECK_FALSE(from_10_to_21([](double size) { return size * size * size; }).fit.has_value());
    CHECK_FALSE(from_10_to_21([](double size) { return size == 21 ? 1e7 : 1e4; }).fit.has_value());
    const cli::phase_growth cubic = planted(
        random, [](double size) { return 1e6 + size * size * size; }, 0.1);
    CHECK_FALSE(cubic.fit.value().exponential.has_value());
    CHECK((doubling.outliers.empty() && cubic.outliers.empty()));
  }
}

TEST_CASE("scaling names exponential phases and inputs that their size does not explain, and gates on them") {
  const test::temporary_folder folder;
  std::vector<std::string> events;
  long now = 0;
  const auto add = [&](const char* phase, const std::string& subject, long size, long us) {
    events.push_back(test::span(phase, std::exchange(now, now + us), us, subject, size));
  };
  for (long size = 10; size <= 21; ++size) {
    add("determinise", "r" + std::to_string(size), size, 10 + (1L << size) / 80);
    add("lex", "f" + std::to_string(size), 1L << (size - 5), 1L << (size - 5));
  }
  add("lex", "pathological", 100, 9000);
  test::write_file(folder / "a.json", test::clang_trace(events));

  const json phases = test::json_from("scaling", folder.path())["phases"];
  CHECK((phases.at(0)["growth"].text == "exponential" && phases.at(1)["growth"].text == "polynomial"));
  const json& outliers = phases.with("name", "lex")["outliers"];
  CHECK((outliers.items.size() == 1 && outliers.at(0)["subject"].text == "pathological"));
  const test::outcome gated = test::phasetrace({"scaling", folder.path(), "--fail-above", "50"});
  CHECK(gated.status == 1);
  CHECK_CONTAINS(gated.err, "determinise is above the limit");
  CHECK_CONTAINS(gated.out, "pathological");

  test::write_file(folder / "a.json", test::clang_trace({events[0]}));
  CHECK(test::phasetrace({"scaling", folder.path(), "--fail-above", "50"}).status == 1);
}

TEST_CASE("on exact costs, a large fixed part hides no quadratic, and one slow input makes no exponential") {
  test::noise random{7};
  const auto fit_of = [&random](const law& cost_of) {
    return planted(random, cost_of, 0, 6, 320).fit.value();
  };
  for (const double fixed : {1e4, 3e4}) {
    const cli::growth_fit fit = fit_of([fixed](double size) { return fixed + quadratic(size); });
    CHECK((fit.is_superlinear && std::abs(fit.curve.exponent() - 2) < 0.05));
  }
  for (const double factor : {5, 50, 500})
    CHECK_FALSE(
        fit_of([factor](double size) { return linear(size) * (size == 320 ? factor : 1); }).exponential);
  CHECK_FALSE(fit_of([](double size) { return size == 320 ? 1e7 : 1e4; }).is_superlinear);
}

TEST_CASE("a phase that died on its largest input does not pass as linear") {
  const test::temporary_folder folder;
  std::vector<std::string> events;
  for (long size = 10; size < 1000; size *= 2)
    events.push_back(test::span("parse", size, size, "f" + std::to_string(size), size));
  events.emplace_back(
      R"({"pid":7,"tid":7,"ph":"B","ts":5000,"name":"parse","args":{"detail":"big","size":2000}})");
  test::write_file(folder / "a.json", test::clang_trace(events));
  const test::outcome gated = test::phasetrace({"scaling", folder.path(), "--fail-above", "1.1"});
  CHECK(gated.status == 1);
  CHECK_CONTAINS(gated.err, "parse never ended on big (size 2000)");
}

TEST_CASE("a point is the mean over the files that have its subject at its size, through many batches") {
  const test::temporary_folder folder;
  constexpr long subjects = 9000;
  for (long file = 1; file <= 5; ++file) {
    std::vector<std::string> events;
    events.reserve(subjects);
    for (long at = 0; at < subjects; ++at) // The last file has each subject at another size.
      events.push_back(test::span("pass", 10 * at, file, "f" + std::to_string(at), file == 5 ? 20 : 10));
    test::write_file(folder / (std::string(static_cast<std::size_t>(file), 'a') + ".json"),
                     test::clang_trace(events));
  }
  const json found = test::json_from("scaling", folder.path());
  CHECK(found["phases"].at(0)["points"].integer == 2 * subjects);
  CHECK(found["phases"].at(0)["total_ns"].integer == subjects * (2500 + 5000));
}
