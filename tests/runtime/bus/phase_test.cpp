#include "support/catch.hpp"
#include "support/fake_clock.hpp"
#include "support/system.hpp"

#include <phasetrace/open_phases.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/scoped_listeners.hpp>

#include <map>
#include <random>
#include <thread>

namespace pt = phasetrace;

namespace {

/// Writes "(name:subject#size" at a beginning and ")" at an end.
struct phase_log {
  void on_phase_begin(const pt::open_phase& phase) {
    text.append("(").append(phase.name).append(phase.subject.empty() ? "" : ":").append(phase.subject);
    text += phase.size >= 0 ? "#" + std::to_string(phase.size) : "";
  }
  void on_phase_end(const pt::finished_phase& phase) { text += phase.by_exception ? "!)" : ")"; }

  std::string text;
};

std::string open_names() {
  std::string names;
  for (const pt::open_phase_copy& each : pt::open_phases())
    names += each.name + ':' + each.subject + ' ';
  return names;
}

void recurse(std::size_t depth) {
  PHASETRACE_PHASE("recurse");
  test::fake_clock::pass(10);
  if (depth > 1)
    recurse(depth - 1);
}

} // namespace

TEST_CASE("inner phases inherit the subject but not the size") {
  phase_log log;
  const auto listener = pt::subscribe(&log);
  const auto company = GENERATE(true, false) ? pt::track_phases() : pt::subscription{};
  for (const auto& [file, size] : std::map<std::string, int>{{"a.c", 7}}) {
    PHASETRACE_PHASE("compile", file, size);
    { const pt::phase inner{std::string{"inline"}, pt::subject{std::string(3, 'f'), 2}}; }
    PHASETRACE_PHASE("parse");
  }
  { PHASETRACE_PHASE("link"); }
  CHECK(log.text == "(compile:a.c#7(inline:fff#2)(parse:a.c))(link)");
}

TEST_CASE("a lazy subject runs only when somebody listens") {
  int built = 0;
  const auto build = [&built] { return pt::subject{std::string(20, 'x'), ++built}; };
  const auto run = [&] {
    PHASETRACE_PHASE("macro", build());
    const pt::phase guard{"guard", build};
  };
  run();
  CHECK(built == 0);
  phase_log log;
  const auto listener = pt::subscribe(&log);
  run();
  CHECK(log.text == "(macro:xxxxxxxxxxxxxxxxxxxx#1(guard:xxxxxxxxxxxxxxxxxxxx#2))");
}

TEST_CASE("metrics add up and properties keep their last value, also on an outer phase") {
  const pt::event_capture seen{"outer"};
  {
    PHASETRACE_NAMED_PHASE(outer, "outer");
    outer.add("inlined", 3);
    outer.set("mode", std::string{"slow"});
    const pt::phase inner{"inner"};
    outer.add("inlined", 4);
    outer.add_own("ratio", 1);
    outer.add_own("ratio", 0.5);
    outer.set("mode", "fast");
  }
  { PHASETRACE_PHASE("outer"); }
  const decltype(pt::captured_event::attributes) expected{
      {"inlined", std::int64_t{7}}, {"mode", std::string{"fast"}}, {"ratio", 1.5}};
  CHECK((seen.events().at(0).attributes == expected));
  CHECK(seen.events().at(1).attributes.empty());
}

TEST_CASE("properties that are set at random end as a map would") {
  std::mt19937 random{11};
  const pt::event_capture seen;
  std::map<std::string, pt::captured_event::value_copy> model;
  {
    pt::phase guard{"phase"};
    for (int step = 0; step < 3000; ++step) {
      const std::string key = "key" + std::to_string(random() % 20),
                        text(random() % 200, static_cast<char>('a' + step % 26));
      if (random() % 4 == 0) {
        guard.set(key, step);
        model[key] = std::int64_t{step};
      } else {
        guard.set(key, text);
        model[key] = text;
      }
    }
  }
  const auto kept = seen.events().at(0).attributes;
  CHECK((decltype(model){kept.begin(), kept.end()} == model));
}

TEST_CASE("a finished phase reaches duration and time-span listeners") {
  const test::fake_clock clock;
  std::vector<std::int64_t> lengths;
  const auto durations =
      pt::on_duration([&](const auto& sent) { lengths.push_back(sent.from_phase ? sent.duration_ns : -1); });
  const auto spans = pt::on_time_span(
      [&](const auto& sent) { lengths.push_back(sent.from_phase ? sent.end_ns - sent.start_ns : -1); });
  recurse(1);
  pt::record_duration("own", 1);
  CHECK(lengths == std::vector<std::int64_t>{10, 10, -1});
}

TEST_CASE("a listener that asks is told of ends by exception") {
  phase_log log;
  pt::listener_options options;
  options.detect_exceptions = true;
  const auto listener = pt::subscribe(&log, options);
  struct cleanup {
    ~cleanup() { PHASETRACE_PHASE("cleanup"); }
  };
  CHECK_THROWS([] {
    PHASETRACE_PHASE("fails");
    const cleanup during_unwinding;
    throw std::runtime_error{"no"};
  }());
  { PHASETRACE_PHASE("works"); }
  CHECK(log.text == "(fails(cleanup)!)(works)");
}

TEST_CASE("an end goes only to those that saw the beginning") {
  phase_log early, late;
  pt::subscription first = pt::subscribe(&early), second;
  {
    PHASETRACE_PHASE("outer");
    second = pt::subscribe(&late);
    { PHASETRACE_PHASE("inner"); }
    first.reset();
  }
  CHECK(early.text == "(outer(inner)");
  CHECK(late.text == "(inner)");
}

TEST_CASE("a movable phase ends once, wherever it was moved") {
  phase_log log;
  const auto listener = pt::subscribe(&log);
  std::vector<pt::movable_phase> open;
  for (const char* name : {"a", "b", "c"})
    open.push_back(pt::begin_phase(name, "f"));
  CHECK(pt::current_depth() == 3);
  open.back().end();
  open.back().end();
  CHECK(open_names() == "a:f b:f ");

  const std::uint64_t lost = pt::drop_count(pt::drop_reason::lost_end),
                      misplaced = pt::drop_count(pt::drop_reason::misplaced_end);
  std::thread{[&] { open[1].end(); }}.join();
  CHECK(pt::current_depth() == 2);
  open.clear();
  CHECK(log.text == "(a:f(b:f(c:f)))");
  CHECK(pt::drop_count(pt::drop_reason::lost_end) == lost);
  CHECK(pt::drop_count(pt::drop_reason::misplaced_end) - misplaced == 1);
}

TEST_CASE("a listener cannot end a phase from under the one that it is told of") {
  phase_log log;
  pt::movable_phase outer;
  const auto meddler = pt::on_phase_end([&](const pt::event&) { outer.end(); }, "inner");
  const auto listener = pt::subscribe(&log);
  {
    PHASETRACE_PHASE("root");
    outer = pt::begin_phase("outer");
    PHASETRACE_PHASE("inner");
  }
  CHECK(log.text == "(root(outer(inner)))");
  CHECK(pt::current_depth() == 0);
}

TEST_CASE("a movable phase that is restarted ends before the next begins") {
  phase_log log;
  const auto listener = pt::subscribe(&log);
  pt::movable_phase pass;
  pass.restart("a");
  pass.restart("b", "f");
  CHECK(open_names() == "b:f ");
  pass.end();
  CHECK(log.text == "(a)(b:f)");
}

TEST_CASE("a phase that a listener leaves open inside an ending one ends with it") {
  struct opener : phase_log {
    void on_phase_end(const pt::finished_phase& phase) {
      if (phase.name == "outer")
        left_open = pt::begin_phase("left");
      phase_log::on_phase_end(phase);
    }
    pt::movable_phase left_open;
  } log;
  const auto listener = pt::subscribe(&log);
  { PHASETRACE_PHASE("outer"); }
  CHECK(log.text == "(outer(left))");
  CHECK(pt::current_depth() == 0);
}

TEST_CASE("an adopted context files a thread's phases under the caller's, after those have ended too") {
  const auto tracking = pt::track_phases();
  pt::context from;
  {
    PHASETRACE_PHASE("compile", std::string{"a.c"});
    PHASETRACE_PHASE("optimise");
    from = pt::current_context();
    const pt::adopted_context inline_task{from};
    CHECK(pt::current_depth() == 2);
  }
  std::string inside, after;
  std::thread{[&] {
    PHASETRACE_PHASE("idle");
    { PHASETRACE_PHASE("warm"); }
    {
      const pt::adopted_context here{from};
      PHASETRACE_PHASE("fold");
      inside = open_names();
    }
    PHASETRACE_PHASE("next");
    after = open_names();
  }}.join();
  CHECK(inside == "compile:a.c optimise:a.c fold:a.c ");
  CHECK(after == "idle: next: ");
  CHECK(pt::current_context().empty());
}

TEST_CASE("phase_timer counts recursive entries, and times them once") {
  const test::fake_clock clock;
  const pt::phase_timer timer{"recurse"}, other{"recur"};
  recurse(3);
  recurse(1);
  CHECK(timer.count() == 4);
  CHECK(timer.total_ns() == 40);
  CHECK(other.count() == 0);
}

TEST_CASE("long names and subjects are cut between characters") {
  const pt::event_capture seen;
  std::string text = "x";
  while (text.size() < 10'000)
    text += "\u00e9";
  { const pt::phase guard{text, text}; }
  CHECK(seen.events().at(0).name == text.substr(0, pt::limits::name_size - 1));
  CHECK(seen.events().at(0).subject == text.substr(0, pt::limits::subject_size - 1));
}

TEST_CASE("open phases are printed innermost first, as text") {
  const test::fake_clock clock;
  const auto tracking = pt::track_phases();
  PHASETRACE_PHASE("compile");
  test::fake_clock::pass(41'000'000'000);
  PHASETRACE_PHASE("GVN", "\x1b[2Jfoo");
  test::fake_clock::pass(7'000'000);
  CHECK(test::stderr_of([] { pt::print_open_phases(); }) ==
        "phasetrace: 0.007 s in GVN on \\x1b[2Jfoo\nphasetrace: 41.007 s in compile\n");
}

TEST_CASE("a subject keeps a copy of a temporary whose text lies inside it, and borrows any other") {
  struct inline_text {
    char text[8];
    const char* data() const { return text; }
    std::size_t size() const { return 4; }
  } name{"main"};
  const pt::subject of_temporary{static_cast<inline_text&&>(name), 3},
      of_array{static_cast<char(&&)[8]>(name.text)}, of_variable{name},
      of_view{std::string_view{name.text, 4}};
  name.text[0] = 'g';
  CHECK(of_temporary.text() == "main");
  CHECK(of_array.text() == "main");
  CHECK(of_variable.text() == "gain");
  CHECK(of_view.text() == "gain");
}

TEST_CASE(
    "an open phase stays at its address, with its parents and attributes, under an adopted context too") {
  const pt::subscription tracking = pt::track_phases();
  const pt::context elsewhere = [] {
    const pt::phase first{"queue"}, second{"submit"};
    return pt::current_context();
  }();
  pt::phase outer{"outer"};
  const pt::phase middle{"middle", "f"};
  const pt::open_phase* const held = pt::current_phase();
  {
    const pt::adopted_context here{elsewhere};
    const pt::phase inner{"inner"};
    CHECK(pt::current_phase()->parent->name == "submit");
    CHECK((held->name == "middle" && held->subject == "f" && held->parent->name == "outer"));
  }
  outer.add("folded", 2);
  CHECK(pt::current_phase() == held);
  CHECK(held->parent->attributes.find("folded")->as_integer() == 2);
}

TEST_CASE("listeners are told of a phase that its thread leaves open, and can ask where they are") {
  struct both_kinds {
    std::string& heard;
    void on_phase_end(const pt::finished_phase& /*ended*/) const { heard += pt::current_phase()->name; }
    void on_duration(const pt::duration_event& sent) const { heard.append(" ").append(sent.name); }
  };
  std::string heard;
  const pt::subscription listening = pt::subscribe(both_kinds{heard});
  alignas(pt::movable_phase) char never_destroyed[sizeof(pt::movable_phase)];
  std::thread{[&] { new (never_destroyed) pt::movable_phase{"left"}; }}.join();
  CHECK(heard == "left left");
}

TEST_CASE("the attributes of a phase that is held stay readable when one is replaced") {
  const pt::subscription tracking = pt::track_phases();
  pt::phase guard{"pass"};
  guard.set("first", "a long value");
  guard.set("second", "kept");
  const pt::open_phase* const held = pt::current_phase();
  guard.set("first", "z");
  CHECK(held->attributes.find("second")->as_text() == "kept");
  CHECK(pt::current_phase()->attributes.find("first")->as_text() == "z");
}

namespace optimiser {

template <class Node>
struct folder {
  static void run(const std::string& function) {
    PHASETRACE_FUNCTION();
    PHASETRACE_FUNCTION(function, function.size());
    PHASETRACE_PHASE(__func__);
  }
};

} // namespace optimiser

TEST_CASE("a phase can be named after its function, and a capture tells how phases nest") {
  const pt::event_capture seen;
  optimiser::folder<int>::run("main");
  const std::vector<pt::captured_event> ended = seen.events();
  REQUIRE(ended.size() == 3);
  CHECK_THAT(ended[2].name, Catch::Matches("optimiser::folder<(Node|int)>::run"));
  CHECK(std::tuple{ended[2].depth, ended[2].size, ended[2].parent} == std::tuple{1U, -1, ""});
  CHECK(std::tuple{ended[1].subject, ended[1].size} == std::tuple{"main", 4});
  CHECK(std::tuple{ended[0].name, ended[0].depth, ended[0].parent} == std::tuple{"run", 3U, ended[1].name});
}

TEST_CASE("every guard takes text, text and a size, or a lazy subject") {
  phase_log log;
  const pt::subscription listening = pt::subscribe(&log);
  const auto with_each_guard = [&log](const auto&... about) {
    log.text.clear();
    { PHASETRACE_PHASE("a", about...); }
    { const pt::phase guard{"a", about...}; }
    { const pt::profiled_phase guard{"a", about...}; }
    pt::begin_phase("a", about...).end();
    pt::movable_phase guard{"a", about...};
    guard.restart("a", about...);
    guard.end();
    CHECK(pt::profile_phase(
              "a", about..., [](int x) { return x + 1; }, 1) == 2);
    return log.text;
  };
  const auto seven = [](const std::string& one) { return one + one + one + one + one + one + one; };
  CHECK(with_each_guard("f") == seven("(a:f)"));
  CHECK(with_each_guard(std::string{"f"}, std::size_t{3}) == seven("(a:f#3)"));
  CHECK(with_each_guard(pt::subject{"f", 3}) == seven("(a:f#3)"));
  CHECK(with_each_guard([] {
          return pt::subject{std::string(20, 'f'), 3};
        }) == seven("(a:ffffffffffffffffffff#3)"));
}
