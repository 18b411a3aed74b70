#include "examples.hpp"
#include "support/json.hpp"

#include <output/progress.hpp>

#include <phasetrace/report.hpp>

#include <random>
#include <thread>

using test::fake_clock, test::json, test::timed;

namespace {

pt::view_options showing(std::vector<std::string> metrics, std::string sort = {}) {
  pt::view_options options;
  options.metrics = std::move(metrics);
  options.sort = std::move(sort);
  return options;
}

std::string view(const pt::profile& all, std::string_view name, const pt::view_options& options = {}) {
  const pt::result<std::string> text = pt::format_view(all, name, options);
  return text ? *text : "error: " + text.error();
}

/// The rows without their headings and padding: "2 inline | 1 parse".
std::string rows(const pt::profile& all, std::string_view name, const pt::view_options& options) {
  const std::vector<std::string> lines = test::lines_of(view(all, name, options));
  std::string text;
  for (std::size_t i = 2; i < lines.size(); ++i)
    for (const char each : (i == 2 ? "" : " | ") + lines[i])
      if (each != ' ' || (!text.empty() && text.back() != ' '))
        text += each;
  return text;
}

} // namespace

TEST_CASE("the summary leads with the answer, and accounts for the rest") {
  const test::temporary_folder folder;
  pt::profile all = test::compiled(folder);
  all.processes[0].overhead_ns = 50'000;
  const std::string report = pt::format_report(all);
  CHECK(test::lines_of(report).at(1) == "inline took the most: 6.00 ms (60.0%), 66.7% of it on bar");
  CHECK_CONTAINS(report, "\nunattributed: 2.00 ms in no phase, 16.7% of the time recorded\n"
                         "overhead: an estimated 50.0 us of instrumentation, 0.5% of the time in phases\n"
                         "dropped: nothing\n");
}

TEST_CASE("the overhead is four measured clock reads for each phase and message") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    for (int i = 0; i < 750; ++i)
      timed("pass", 10);
    for (int i = 0; i < 250; ++i)
      pt::record_event("hit");
  });
  auto source = pt::detail::byte_source::open(all.processes[0].path);
  const auto recording = pt::detail::parsed_recording::read(*source, "", false);
  std::int64_t clock_read_ps = 0;
  for (const auto& [tag, text] : recording->fields)
    if (tag == pt::detail::disk::process_field::clock_read_ps)
      clock_read_ps = std::stoll(text);
  CHECK(clock_read_ps > 0);
  CHECK(all.processes[0].overhead_ns == 4 * clock_read_ps);
}

TEST_CASE("metrics are chosen, derived and sorted by") {
  const test::temporary_folder folder;
  const pt::profile all = test::compiled(folder);
  pt::view_options options = showing({"self/ms", "Total/Mean/US", "count/%", "count/s"});
  options.include = {"^(inl|par)"};
  CHECK(rows(all, "flat", options) == "6 3000 40.0% 333.333 inline | 2 2000 20.0% 500 parse");
  options.metrics = {"arena_bytes", "arena_bytes/KiB", "ir/inlined/per_s", "mode"};
  CHECK(rows(all, "flat", options) == "4.00 MiB 4096 666.667 bar inline | - - - - parse");
  options.metrics = {"self/ns"};
  CHECK(rows(all, "flat", options) == "6000000 inline | 2000000 parse");
  options.reverse = true;
  options.metrics = {"self"};
  CHECK(rows(all, "flat", options) == "2.00 ms parse | 6.00 ms inline");

  CHECK(rows(all, "tree", showing({"ir/inlined", "ir/inlined/self/%"})) ==
        "4 0.0% compile | 4 0.0% optimise | 4 100.0% inline | - - parse");
  CHECK(rows(all, "flat", showing({"count"}, "name")) == "1 compile | 2 inline | 1 optimise | 1 parse");
  options = showing({"size"}, "ir/inlined/self");
  options.top = 2;
  CHECK(rows(all, "subjects", options) == "10 3 foo (inline) | 30 1 bar (inline) | and 3 more");
  const json subject = json::parse(pt::format_json_report(all))["subjects"].with("subject", "foo");
  CHECK(subject["metrics"]["ir/inlined"].integer == 3);
  CHECK_CONTAINS(pt::detail::describe_metrics(all, 100),
                 "arena_bytes        a metric of the phase alone (a size)");
}

TEST_CASE("a regular expression that would crash or hang the C library is refused") {
  const auto repeated = [](const std::string& part, std::size_t times) {
    std::string text;
    while (times-- != 0)
      text += part;
    return text;
  };
  for (const std::string& text :
       {repeated("(", 20'000) + 'a' + repeated(")", 20'000), repeated("(", 20'000), 'a' + repeated("+", 40),
        repeated("a?", 5000), repeated("a|", 60'000), repeated("\\b", 100), repeated("(a|)*", 30),
        std::string{"((a{999}){999}){999}"}, std::string{".{0,400}a.{99}x"}, std::string{".*(.*).*.*\\1x"},
        std::string{"(.*{1,30}){1,30}"}, std::string{"(|)(\\1\\1)*"}}) {
    const auto refused = pt::detail::pattern::compile(text);
    REQUIRE_FALSE(refused);
    CHECK((test::contains(refused.error(), "is too complex: ") && refused.error().size() < 200));
  }
  for (const std::string& text :
       {repeated("^name$|", 500) + "^ab+c$", std::string{"^(a*)*(b{1,20}|[(*{]+)+c"},
        std::string{"^.{2,200}c"}, std::string{R"(\bx\b|\bstd\b.*\bmap\b.*\bint\b.*\bchar\b|abbc)"},
        std::string{"\\(?a(b|x)?(b)?(x)?(y)?c"}})
    CHECK(pt::detail::pattern::compile(text)->is_found_in("abbc"));
}

TEST_CASE("a wrong metric, view or regular expression is refused with its cause") {
  const test::temporary_folder folder;
  const pt::profile all = test::compiled(folder);
  CHECK_CONTAINS(view(all, "flat", showing({"slef"})),
                 "\"slef\" here; there are: self, total, count, arena_");
  CHECK_CONTAINS(view(all, "flat", showing({"count/ms"})), "count is not a time");
  CHECK_CONTAINS(view(all, "flat", showing({"self/ms/us"})), "it has a unit already");
  CHECK_CONTAINS(view(all, "flat", showing({"self/"})), "\"\" is not self, mean");
  CHECK_CONTAINS(view(all, "tree", showing({}, "mode/%")), "mode is not a part of any whole");
  CHECK_CONTAINS(view(all, "trees"), "the views are: tree, flat");
  pt::view_options options;
  options.exclude = {"(in"};
  CHECK_CONTAINS(view(all, "flat", options), "\"(in\" is not a regular expression");
  CHECK(pt::detail::pattern::compile(R"(^pass\d+\\d$)")->is_found_in("pass12\\d"));
  CHECK(pt::detail::pattern::compile(R"(^[]\d_]+[[:alpha:]\d]+\d$)")->is_found_in("1]_a23"));
  CHECK_FALSE(pt::detail::pattern::compile(R"([\d_])")->is_found_in("d\\[]"));
}

TEST_CASE("the tree is cut by name, depth, threshold and count") {
  const test::temporary_folder folder;
  const pt::profile all = test::compiled(folder);
  const auto tree = [&all](auto change) {
    pt::view_options options = showing({"total"});
    change(options);
    return rows(all, "tree", options);
  };
  const std::string top = "10.0 ms compile | ", optimise = "7.00 ms optimise | 6.00 ms inline";
  CHECK(tree([](auto& options) { options.include = {"opt"}; }) == top + optimise);
  CHECK(tree([](auto& options) { options.exclude = {"opt"}; }) == top + "2.00 ms parse");
  CHECK(tree([](auto& options) { options.depth = 2; }) == top + "7.00 ms optimise | 2.00 ms parse");
  CHECK(tree([](auto& options) { options.threshold_percent = 21; }) ==
        top + optimise + " | 2.00 ms and 1 more");
  CHECK(tree([](auto& options) { options.top = 1; }) == top + optimise + " | 2.00 ms and 1 more");
  CHECK(tree([](auto& options) { options.include = {"link"}; }).empty());

  pt::view_options options = showing({"total"});
  options.threshold_percent = 65;
  CHECK(rows(all, "flat", options) == "10.0 ms compile | 7.00 ms optimise | and 2 more");
}

namespace {
/// Gives the innermost phase a CPU time, as a session would.
void measure_cpu(std::int64_t ns) {
  pt::detail::raw_attribute measured =
      pt::detail::to_raw(pt::attribute{"cpu_ns", ns, pt::attribute_role::own_metric});
  measured.measure = static_cast<std::uint8_t>(pt::detail::measure::cpu_time);
  const pt::detail::dispatch_table& bus = *pt::detail::dispatcher_if_any();
  bus.annotate(bus.current_phase()->id, &measured);
}
} // namespace

TEST_CASE("a user's own metric stays with its phase, even under the name of a measure") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    pt::phase outer{"fold"};
    outer.add_own("cpu_ns", 100);
    pt::phase inner{"visit"};
    inner.add_own("cpu_ns", 700);
  });
  CHECK(rows(all, "flat", showing({"cpu_ns/self/ns"})) == "700 visit | 100 fold");
}

TEST_CASE("CPU time and metrics count once under recursion, and their self parts add up") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    pt::phase outer{"fold"};
    measure_cpu(900);
    outer.add("folded", 1);
    std::thread{[from = pt::current_context()] {
      const pt::adopted_context here{from};
      fake_clock::pass(5);
      pt::phase helper{"help"};
      measure_cpu(50);
      helper.add("folded", 100);
    }}.join();
    pt::phase middle{"visit"};
    measure_cpu(700);
    pt::phase inner{"fold"};
    measure_cpu(300);
    inner.add("folded", 10);
  });
  CHECK(rows(all, "flat", showing({"cpu_ns/ns", "cpu_ns/self/ns", "folded", "folded/self"})) ==
        "900 500 111 11 fold | 700 400 10 0 visit | 50 50 100 100 help");
  CHECK_CONTAINS(view(all, "flat"), "cpu_ns/self  phases");
}

TEST_CASE("events have quantiles, and are grouped by an attribute") {
  const test::temporary_folder folder, other;
  const auto work = [] {
    for (int i = 1; i <= 100; ++i) {
      pt::record_event("cache/miss", {{"reason", i <= 70 ? "cold" : "evicted"}});
      pt::record_scalar("nodes", i, {{"reason", i % 2 == 0}});
    }
    pt::record_event("cache/miss");
    pt::record_duration("link", 0.25);
  };
  const pt::profile all = test::record(test::recording_to(folder), work);
  pt::view_options options;
  CHECK_CONTAINS(rows(all, "events", options), "100 5050 1 100 50 90 99 nodes");
  CHECK_CONTAINS(rows(all, "events", showing({"p50/ms"})), "250 link");
  options.group_by = "reason";
  const std::string grouped = rows(all, "events", options);
  CHECK_CONTAINS(grouped, "70 69.3% cache/miss (reason=cold) | 30 29.7% cache/miss (reason=evicted) | "
                          "1 1.0% cache/miss (no reason)");
  CHECK_CONTAINS(grouped, "50 2550 2 100 50 90 100 nodes (reason=true)");

  pt::session_options totals_only = test::recording_to(other);
  totals_only.data = pt::data_mode::tree;
  CHECK_CONTAINS(view(test::record(totals_only, work), "events", options), "needs a timeline");
  test::record(test::recording_to(other), work);
  CHECK_CONTAINS(rows(test::read(other.path()), "events", options),
                 "101 50.0% cache/miss (not on the timeline)");
  options.group_by = "why";
  CHECK_CONTAINS(view(all, "events", options), "an attribute \"why\"; there are: reason");
}

TEST_CASE("quantiles of many values are within 0.4% of the true ones") {
  std::mt19937 random{5};
  for (const double sign : {1, -1}) {
    std::vector<double> values(20'000);
    pt::detail::quantile_sketch sketch;
    for (double& value : values)
      sketch.add(value = sign * std::lognormal_distribution<>{0, 8}(random));
    std::sort(values.begin(), values.end());
    for (unsigned percent = 1; percent <= 100; ++percent)
      CHECK(std::abs(sketch.percentile(percent) / values[percent * 200 - 1] - 1) < 0.004);
  }
}

TEST_CASE("samples are shown by phase, with what they do not explain") {
  const test::temporary_folder folder;
  const pt::profile plain = test::compiled(folder), all = test::with_samples(plain);
  const std::string sampling = "20 samples by task-clock at 8000 Hz (10000 requested), 1 lost, 2 cut short";
  const std::string shown = rows(all, "samples", {});
  CHECK_CONTAINS(shown,
                 "parse | 13 65.0% 13 65.0% lex<char>(int) (lex.cpp:20) | 2 10.0% 15 75.0% run (main.cpp:7)"
                 " | (no phase) | 4 20.0% 4 20.0% run |");
  CHECK_CONTAINS(shown, "15 1.50 ms 2.00 ms 500 us parse | 5 500 us - - (no phase)");
  CHECK_CONTAINS(shown, sampling + " | tag 20260101-42-box; user ada");
  CHECK_CONTAINS(rows(all, "samples", showing({"total"})), "parse | 15 run (main.cpp:7) | 13 lex");
  CHECK_CONTAINS(view(plain, "samples"), "There are no samples");

  pt::report_options options;
  options.top = 1;
  CHECK(pt::detail::text_report{plain, options}.functions().empty());
  CHECK_CONTAINS((pt::detail::text_report{all, options}.functions()),
                 "lex<char>(int)  (parse)\n                           and 2 more\n" + sampling +
                     "; tag 20260101-42-box\n");
  const json report = json::parse(pt::format_json_report(all));
  CHECK(report["functions"].at(2)["total_samples"].integer == 15);
  CHECK(report["functions"].at(2)["phase"].text == "parse");
  CHECK(report["sampling"].with("user", "ada")["achieved_hz"].real == 8000);
}

TEST_CASE("every report fits its terminal, and holds no escape code but its own colours") {
  std::mt19937 random{7};
  const std::string pieces[] = {"std::vector<", "int>", "::f(", ")", "\u65e5\u672c",
                                "\x1b[2J",      "\xff", " ",    "a"};
  const auto text = [&] {
    std::string made = "x";
    for (auto count = random() % 40; count != 0; --count)
      made += pieces[random() % std::size(pieces)];
    return made;
  };
  const test::temporary_folder folder;
  std::vector<pt::movable_phase> open;
  const pt::profile all = test::record(test::recording_to(folder), [&] {
    for (int round = 0; round < 100; ++round) {
      open.push_back(pt::begin_phase(text(), text()));
      open.back().set(text(), text());
      fake_clock::pass(1 + random() % 100'000);
      pt::record_scalar(text(), round);
      while (!open.empty() && random() % 3 == 0)
        open.pop_back();
    }
  });
  for (const auto& [width, height] : {std::pair{40U, 30U}, {60U, 22U}, {80U, 22U}, {132U, 50U}}) {
    pt::view_options options;
    options.width = width;
    REQUIRE(all.processes[0].open.at(0).phases.size() > 12);
    std::string shown = pt::format_report(all, {width, 10, 1, height, false});
    CHECK(test::lines_of(shown).size() <= height);
    CHECK_CONTAINS(shown, "costliest subjects");
    for (const char* name : {"tree", "flat", "subjects", "events"})
      shown += view(all, name, options);
    CHECK_FALSE(test::contains(shown, "\x1b"));
    for (const std::string& line : test::lines_of(shown))
      if (pt::detail::length_of(line) > width)
        FAIL("wider than " << width << ": " << line);
  }
  CHECK_CONTAINS(pt::format_report(all, {100, 10, 1, 0, true}), "costliest phases\x1b[0m\n");
}

TEST_CASE("progress shows only once a read has taken long") {
  static std::int64_t now_ms = 0;
  const auto read_for = [](std::size_t steps, bool is_terminal) {
    return test::stderr_of([&] {
      pt::cli::progress shown{[] { return now_ms * 1'000'000; }, is_terminal};
      for (std::size_t done = 0; done < steps; ++done, now_ms += 400)
        shown.reading(done, steps);
    });
  };
  CHECK(read_for(2, true).empty());
  CHECK(read_for(3, true) == "\rphasetrace: reading file 3 of 3\x1b[K\r\x1b[K");
  CHECK(read_for(20, false) == "phasetrace: reading file 6 of 20\nphasetrace: reading file 19 of 20\n");
}

TEST_CASE("a table keeps its texts, writes each cell by its column's kind, and counts the rows left out") {
  using pt::detail::quantity, pt::detail::report_table;
  report_table table{"title", {{"lost", quantity::time_change}, {"change", quantity::change, "new"}}};
  table.add_first(2, std::vector<double>{0.25, -1, 3}, [](double change, report_table& filled) {
    filled.rows.push_back(
        {"f", "parse", {change * 2e6, change > 0 ? pt::detail::cell{change} : std::nullopt}, "why"});
  });
  CHECK(format_table(table, 60, false, pt::detail::label_style::sentence) ==
        "\n    lost  change  title\n"
        " +500 us  +25.0%  f, in parse: why\n"
        "-2.00 ms     new  f, in parse: why\n"
        "                  and 1 more\n");
  table.rows = {{"f", "parse", {std::string(20, 'x')}, "[mark]"}};
  CHECK(test::lines_of(format_table(table, 60)).at(2) ==
        std::string(20, 'x') + "          f  (parse)  [mark]");
}
