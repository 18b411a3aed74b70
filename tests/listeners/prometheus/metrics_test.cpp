#include "support/catch.hpp"
#include "support/fake_clock.hpp"
#include "support/system.hpp"

#include <phasetrace/metrics.hpp>
#include <phasetrace/phase.hpp>

#include <atomic>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <sstream>
#include <thread>

namespace pt = phasetrace;

namespace {

using samples = std::map<std::string, double>;

/// By name and labels, of which none may come twice.
samples samples_in(const std::string& text) {
  samples found;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t space = line.rfind(' ');
    if (line[0] != '#' && !found.emplace(line.substr(0, space), std::stod(line.substr(space))).second)
      FAIL("repeated: " << line);
  }
  return found;
}

double sum_of(const samples& all, const std::string& metric) {
  double sum = 0;
  for (const auto& [key, value] : all)
    sum += key.substr(0, key.find('{')) == metric ? value : 0;
  return sum;
}

/// Empty if there is none.
std::string promtool() {
  const std::string unpacked = BINARY_DIR "/oracles/promtool";
  if (std::filesystem::exists(unpacked) || test::has_program("promtool"))
    return std::filesystem::exists(unpacked) ? unpacked : "promtool";
  test::note_skipped("promtool is not installed");
  return {};
}

void check_with_promtool(const std::string& text) {
  if (const std::string tool = promtool(); !tool.empty()) {
    const test::outcome checked = test::run({tool, "check", "metrics"}, {}, text);
    INFO(checked.err);
    CHECK((checked.status == 0 && checked.err.empty()));
  }
}

} // namespace

TEST_CASE("each kind of message goes into its counter, gauge or histogram") {
  const test::fake_clock clock;
  pt::metrics_options options;
  options.prefix = "cc";
  options.labels = {"reason", "subject"};
  options.time_buckets = {1, 0.25, INFINITY, 1};
  options.scalar_buckets = {10};
  const pt::metrics_collector metrics{options};
  pt::clear_listeners();
  for (const char* reason : {"flags", "source", "flags"})
    pt::record_event("cache/miss", {{"reason", reason}, {"key", "not a label"}});
  pt::record_note("not an event");
  for (const double seconds : {0.25, 0.5, 2.0, -1.0})
    pt::record_duration("link", seconds);
  pt::record_time_span("queued", 5, 7);
  for (const pt::number value : {pt::number{20}, pt::number{2.5}, pt::number{std::nan("")}})
    pt::record_scalar("nodes", value);
  for (int i = 0; i < 2; ++i) {
    pt::phase guard{"inline", "f"};
    guard.add("inlined", 3);
    guard.set("mode", 1);
    test::fake_clock::pass(500'000'000);
  }

  const samples expected{{R"(cc_events_total{name="cache/miss",reason="flags"})", 2},
                         {R"(cc_events_total{name="cache/miss",reason="source"})", 1},
                         {R"(cc_duration_seconds_bucket{name="link",le="0.25"})", 1},
                         {R"(cc_duration_seconds_bucket{name="link",le="1"})", 2},
                         {R"(cc_duration_seconds_bucket{name="link",le="+Inf"})", 3},
                         {R"(cc_duration_seconds_sum{name="link"})", 2.75},
                         {R"(cc_duration_seconds_count{name="link"})", 3},
                         {R"(cc_time_span_seconds_bucket{name="queued",le="0.25"})", 0},
                         {R"(cc_time_span_seconds_bucket{name="queued",le="1"})", 0},
                         {R"(cc_time_span_seconds_bucket{name="queued",le="+Inf"})", 1},
                         {R"(cc_time_span_seconds_sum{name="queued"})", 2},
                         {R"(cc_time_span_seconds_count{name="queued"})", 1},
                         {R"(cc_scalar{name="nodes"})", 2.5},
                         {R"(cc_scalar_values_bucket{name="nodes",le="10"})", 1},
                         {R"(cc_scalar_values_bucket{name="nodes",le="+Inf"})", 2},
                         {R"(cc_scalar_values_sum{name="nodes"})", 22.5},
                         {R"(cc_scalar_values_count{name="nodes"})", 2},
                         {R"(cc_phase_seconds_bucket{name="inline",subject="f",le="0.25"})", 0},
                         {R"(cc_phase_seconds_bucket{name="inline",subject="f",le="1"})", 2},
                         {R"(cc_phase_seconds_bucket{name="inline",subject="f",le="+Inf"})", 2},
                         {R"(cc_phase_seconds_sum{name="inline",subject="f"})", 1},
                         {R"(cc_phase_seconds_count{name="inline",subject="f"})", 2},
                         {R"(cc_phase_metric{name="inline",metric="inlined",subject="f"})", 6},
                         {R"(cc_dropped_total{name="invalid_time"})", 1},
                         {R"(cc_dropped_total{name="non_finite_value"})", 1}};
  INFO(metrics.text());
  CHECK(samples_in(metrics.text()) == expected);
  check_with_promtool(metrics.text());
}

TEST_CASE("names and label sets are bounded, and no count is lost past the bounds") {
  pt::metrics_options options;
  options.labels = {"key"};
  options.max_names = 2;
  options.max_label_sets = 1;
  const pt::metrics_collector metrics{options};
  for (int i = 0; i < 1000; ++i)
    pt::record_event("many keys", {{"key", i}});
  pt::record_event("second", {{"key", true}});
  for (int i = 0; i < 1000; ++i)
    pt::record_event(std::to_string(i));
  CHECK(samples_in(metrics.text()) ==
        samples{{R"(phasetrace_events_total{name="many keys",key="0"})", 1},
                {R"x(phasetrace_events_total{name="many keys",key="(other)"})x", 999},
                {R"(phasetrace_events_total{name="second",key="true"})", 1},
                {R"x(phasetrace_events_total{name="(other)"})x", 1000},
                {R"(phasetrace_dropped_total{name="label_limit"})", 1999}});
}

TEST_CASE("any bytes in names, keys and values give text that promtool accepts") {
  pt::metrics_options options;
  options.prefix = "9 my-Compiler";
  options.labels = {"le", "name", "__hitKind", "hit kind", "!"};
  options.constant_labels = {{"target", "a\"b\\c\nd\xFF"}};
  options.max_names = options.max_label_sets = 20;
  std::optional<pt::metrics_collector> metrics;
  CHECK(test::occurrences(test::stderr_of([&] { metrics.emplace(options); }), "is left out") == 2);
  pt::record_event("", {{"le", 0.5}, {"__hitKind", "é"}});
  CHECK(samples_in(metrics->text()) ==
        samples{{R"(n9_my_compiler_events_total{attribute_le="0.5",hit_kind="é",target="a\"b\\c\nd�"})", 1}});

  std::mt19937 random{7};
  const auto any_text = [&random] {
    const std::string pieces[] = {"a",
                                  "\"",
                                  "\\",
                                  "\n",
                                  "\r",
                                  "\xFF",
                                  "\xC3",
                                  "é",
                                  "} 1",
                                  ",",
                                  "(other)",
                                  std::string(1, '\0'),
                                  std::string(255, 'x')};
    std::string text;
    for (auto count = random() % 4; count != 0; --count)
      text += pieces[random() % std::size(pieces)];
    return text;
  };
  for (int i = 0; i < 2000; ++i) {
    pt::record_event(any_text(), {{"le", any_text()}, {"name", any_text()}});
    pt::phase{any_text()}.add(any_text(), 1);
  }
  const samples all = samples_in(metrics->text());
  CHECK(sum_of(all, "n9_my_compiler_events_total") == 2001);
  CHECK(sum_of(all, "n9_my_compiler_phase_metric") == 2000);
  check_with_promtool(metrics->text());
}

TEST_CASE("threads lose no count, and a reader of the file never sees a part of it") {
  const test::temporary_folder folder;
  const std::string path = folder / "not/there/cc.prom";
  const pt::metrics_collector metrics;
  pt::record_scalar("last", 1);
  REQUIRE(metrics.write_file(path));
  std::atomic<int> running{3}, failures{0};
  const auto work = [&] {
    for (int i = 0; i < 3000; ++i) {
      pt::record_duration(std::to_string(i % 50), 0.001);
      failures += i % 300 == 0 && !metrics.write_file(path) ? 1 : 0;
    }
    --running;
  };
  std::thread threads[] = {std::thread{work}, std::thread{work}, std::thread{work}};
  while (running != 0) {
    const std::string read = test::read_file(path);
    // Windows cannot replace a file that is open, nor open one that is being renamed.
    const bool was_refused = test::is_windows && read.empty();
    failures += was_refused || pt::detail::ends_with(read, "_count{name=\"last\"} 1\n") ? 0 : 1;
    std::this_thread::sleep_for(std::chrono::milliseconds{test::is_windows ? 1 : 0});
  }
  for (std::thread& each : threads)
    each.join();
  CHECK(failures == 0);
  REQUIRE(metrics.write_file(path));
  const samples all = samples_in(test::read_file(path));
  CHECK(sum_of(all, "phasetrace_duration_seconds_count") == 9000);
  CHECK(all.at(R"(phasetrace_duration_seconds_sum{name="7"})") == 0.18);
  CHECK(test::files_in(folder / "not/there") == std::vector{path});
}

TEST_CASE("a write that fails says why, and keeps the file that was there") {
  const test::temporary_folder folder;
  const pt::metrics_collector metrics;
  pt::record_event("hit");
  test::write_file(folder / "cc.prom", "earlier");
  CHECK_CONTAINS(metrics.write_file(folder / "cc.prom/below").error(), "cc.prom/below: Not a directory");
  CHECK_CONTAINS(metrics.write_file(folder.path()).error(), "not a regular file");

#ifdef _WIN32
  const std::ifstream reader{folder / "cc.prom"};
  const pt::status written = metrics.write_file(folder / "cc.prom");
  CHECK_CONTAINS(written.error(), "Permission denied");
#else
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{10, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const pt::status written = metrics.write_file(folder / "cc.prom");
  setrlimit(RLIMIT_FSIZE, &before);
  CHECK_CONTAINS(written.error(), "File too large");
#endif
  CHECK(test::read_file(folder / "cc.prom") == "earlier");
  CHECK(test::files_in(folder.path()).size() == 1);
}

TEST_CASE("a collector that leaves out phases does not turn them on") {
  pt::metrics_options options;
  options.include_phases = GENERATE(true, false);
  const pt::metrics_collector metrics{options};
  CHECK(pt::phase{"work"}.is_open() == options.include_phases);
  CHECK(metrics.text().empty() != options.include_phases);
}
