#include "fixture.hpp"
#include "support/devtools.hpp"
#include "support/json.hpp"
#include "support/symbol.hpp"

#include <phasetrace/analysis/report/text/terminal_text.hpp>

#include <random>

using test::fake_clock, test::json, test::timed;

TEST_CASE("the report gives the tree, the subjects and the events") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    fake_clock::pass(1);
    PHASETRACE_PHASE("compile", "a.c");
    timed("parse", 2'000'000);
    timed("inline", 3'000'000, test::symbol("_Z3foov", "foo()"));
    timed("inline", 4'000'000, test::symbol("_Z3barv", "bar()"));
    pt::record_event("cache/miss");
    fake_clock::pass(999'997);
  });
  const std::string report = test::text_report(all);
  const std::size_t start = report.find(": ");
  CHECK(report.substr(start, report.find("\nunattributed") - start) == R"(: 10.0 ms in phases, 10.0 ms wall
inline took the most: 7.00 ms (70.0%), 57.1% of it on bar()

   self      %    total  count  costliest phases
7.00 ms  70.0%  7.00 ms      2  inline
2.00 ms  20.0%  2.00 ms      1  parse
1.00 ms  10.0%  10.0 ms      1  compile

   self      %  costliest subjects (and their phases)
4.00 ms  40.0%  bar()  (inline)
3.00 ms  30.0%  foo()  (inline)
2.00 ms  20.0%  a.c  (parse)
1.00 ms  10.0%  a.c  (compile)

  total       %     self  count  call tree
10.0 ms  100.0%  1.00 ms      1  compile
7.00 ms   70.0%  7.00 ms      2    inline
2.00 ms   20.0%  2.00 ms      1    parse

count       %  events
    1  100.0%  cache/miss
)");
}

TEST_CASE("the Chrome export has phases, instants, counters and overlapping spans") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    fake_clock::pass(1500);
    pt::phase guard{"compile", pt::subject{"a.c", 12}};
    guard.add("lines", 3);
    fake_clock::pass(2001);
    pt::record_event("hit", {{"warm", true}});
    pt::record_scalar("nodes", 4);
    pt::record_time_span("first", 0, 10);
    pt::record_time_span("second", 5, 15);
  });
  const json events = json::parse(test::chrome_trace(all))["traceEvents"];
  const json& phase = events.with("name", "compile");
  CHECK(std::tuple{phase["ph"].text, phase["ts"].real, phase["dur"].real} == std::tuple{"X", 1.5, 2.001});
  CHECK(std::tuple{phase["args"]["detail"].text, phase["args"]["size"].integer,
                   phase["args"]["lines"].integer} == std::tuple{"a.c", 12, 3});
  CHECK(events.with("ph", "i")["args"]["warm"].integer == 1);
  CHECK(events.with("ph", "C")["args"]["value"].integer == 4);
  std::string spans;
  for (const json& event : events.items)
    if (event["cat"].text == "time_span")
      spans += fmt::format("{}{}@{:.0f} ", event["ph"].text, event["id"].text,
                           (event["ts"].real - events.with("name", "first")["ts"].real) / 1e6);
  CHECK(spans == "b0x1@0 e0x1@10 b0x2@5 e0x2@15 ");
}

TEST_CASE(
    "the export's axis starts with a duration that began before the process, and no key is used twice") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    fake_clock::pass(1000);
    pt::record_duration("link", 0.25);
    pt::phase{"compile", pt::subject{"a.c", 12}}.set("size", "large");
  });
  const json events = json::parse(test::chrome_trace(all))["traceEvents"];
  CHECK(events.with("ph", "b")["ts"].real == 0);
  CHECK(events.with("ph", "X")["ts"].real == 250'000);
  CHECK(events.with("ph", "X")["args"]["size"].integer == 12);
  CHECK(events.with("ph", "X")["args"]["attribute.size"].text == "large");
}

TEST_CASE("phases that begin and end at one instant still nest in DevTools, and overlapping spans survive") {
  const test::temporary_folder folder;
  std::vector<pt::movable_phase> left_open;
  const pt::profile all = test::record(test::recording_to(folder), [&] {
    for (int round = 0; round < 300; ++round) {
      PHASETRACE_PHASE("parent");
      PHASETRACE_PHASE("child");
      PHASETRACE_PHASE("grandchild");
      fake_clock::pass(100'333);
    }
    pt::record_time_span("first", 0, 10);
    pt::record_time_span("second", 5, 15);
    for (const char* name : {"open", "open inside"})
      left_open.push_back(pt::begin_phase(name));
  });
  test::write_file(folder / "trace.json", test::chrome_trace(all));
  CHECK(test::timeline_of(all).phases.size() == 902);
  if (const auto seen = test::read_with_devtools(folder / "trace.json")) {
    test::check_same_phases(*seen, all);
    CHECK((*seen)["phases"].with("name", "grandchild")["depth"].integer == 2);
    CHECK((*seen)["phases"].with("name", "open inside")["depth"].integer == 1);
    for (const char* name : {"first", "second"})
      CHECK((*seen)["spans"].with("name", name)["duration_ns"].real == 10e9);
  }
}

TEST_CASE("any bytes in names, subjects and attributes stay text in every output") {
  std::mt19937 random{3};
  const std::string pieces[] = {"\"",   "\\",           "\n",       std::string(1, '\0'), "\x1b[2J", "\xff",
                                "\xc3", "\xed\xa0\x80", "\xc2\x9b", "\xe2\x80\xae",       "\u00e9",  "{}",
                                "<(",   "\x7f"};
  const test::temporary_folder folder;
  pt::movable_phase left_open;
  const pt::profile all = test::record(test::recording_to(folder), [&] {
    for (int round = 0; round < 60; ++round) {
      std::string text;
      for (auto count = 1 + random() % 50; count != 0; --count)
        text += pieces[random() % std::size(pieces)];
      left_open.end();
      fake_clock::pass(1);
      left_open = pt::begin_phase(text, text);
      left_open.set(text, text);
      fake_clock::pass(100);
      pt::record_event(text, {{text, text}});
      pt::record_scalar(text, 1e308);
      pt::record_scalar(text, 1e308);
      pt::record_note(text);
    }
    timed(std::string{"a\"b\n\0c\xff\u00e9", 9}, 100);
  });
  CHECK(json::parse(test::json_report(all))["phases"]
            .with("name", std::string{"a\"b\n\0c\uFFFD\u00e9", 11})["count"]
            .integer == 1);
  CHECK(json::parse(test::chrome_trace(all))["traceEvents"].items.size() > 240);
  for (const std::string& output :
       {test::text_report(all), test::json_report(all), test::chrome_trace(all)}) {
    for (std::string_view rest = output; !rest.empty();) {
      const pt::detail::utf8_character next = pt::detail::decode_utf8(rest);
      if (!next.valid || (pt::detail::is_control(next.code) && next.code != '\n'))
        FAIL("a raw byte at " << output.size() - rest.size());
      rest.remove_prefix(next.size);
    }
  }
}

TEST_CASE("long C++ names lose their template arguments first") {
  using pt::detail::fitted;
  const std::string name = "std::map<std::string, std::vector<int>>::operator<<(std::pair<int, long>)";
  CHECK(fitted(name, 100) == name);
  CHECK(fitted(name, 40) == "std::map<..>::operator<<(..)");
  CHECK(fitted("/a/long/path/to/some/file.cpp", 18) == "/a/lo...e/file.cpp");
}

TEST_CASE("numbers are read as people type them") {
  using pt::detail::parse_number;
  CHECK(parse_number(" 1e3\r") == 1000);
  CHECK(parse_number("0.5") == 0.5);
  CHECK(parse_number("+25E-1") == 2.5);
  for (const char* bad : {"", "-1", "1,5", "1e", "nan", "1e999", "10ms", "."})
    CHECK_FALSE(parse_number(bad).has_value());
}
