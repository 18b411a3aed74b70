// Subjects and sizes that are learnt after a phase has begun, and counters.
#include "fixture.hpp"

#include <phasetrace/listeners.hpp>
#include <phasetrace/open_phases.hpp>
#include <phasetrace/report.hpp>
#include <phasetrace/scoped_listeners.hpp>
#include <phasetrace/task.hpp>

#include <thread>

using test::fake_clock;
using test::named;
using test::timed;

namespace {

std::int64_t own_sum(const std::vector<pt::metric>& metrics, std::string_view name) {
  return named(metrics, name).self.as_integer();
}

} // namespace

TEST_CASE("a whole call is filed under a subject that comes late") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    fake_clock::pass(1);
    const pt::phase file{"file", "a.lua"};
    fake_clock::pass(1);
    pt::phase function{"function"};
    function.add("nodes", 3);
    timed("header", 10);
    fake_clock::pass(5);
    pt::movable_phase body{"body"};
    PHASETRACE_COUNT("tokens", 4);
    fake_clock::pass(20);
    function.set_subject(std::string{"f"}, 70);
    fake_clock::pass(40);
    body.end();
    fake_clock::pass(100);
  });
  const pt::subject_row& function = test::subject(all, "function", "f");
  CHECK(std::tuple{function.count, function.total_ns, function.self_ns} == std::tuple{1U, 176, 106});
  CHECK(function.mean_size() == 70);
  CHECK(own_sum(function.metrics, "nodes") == 3);
  CHECK(test::subject(all, "body", "f").total_ns == 60);
  CHECK(own_sum(test::subject(all, "body", "f").metrics, "tokens") == 4);
  CHECK(test::subject(all, "header", "a.lua").total_ns == 10);
  CHECK(all.subjects.size() == 4);
  CHECK(test::shape(all.tree) == "file*1(function*1(body*1 header*1))");

  const test::timeline kept = test::timeline_of(all);
  REQUIRE(kept.phases.size() == 4);
  const test::timeline::entry& entry = named(kept.phases, "function");
  CHECK(std::tuple{entry.subject, entry.start_ns, entry.end_ns} == std::tuple{"f", 2, 178});
}

TEST_CASE("a late subject shows in where, in listeners and in contexts made afterwards") {
  const test::temporary_folder folder;
  const fake_clock clock;
  const pt::session session{test::recording_to(folder)};
  const pt::event_capture seen;
  fake_clock::pass(1);
  pt::movable_phase function{"function", "unnamed"};
  CHECK_FALSE(pt::current_context().empty());
  fake_clock::pass(5);
  pt::movable_phase inner{"inner", "its own"};
  fake_clock::pass(30);
  function.set_subject("a name that is longer than the one before");
  CHECK(pt::current_phase()->parent->subject == "a name that is longer than the one before");
  fake_clock::pass(1);
  function.set_size(9);

  const pt::profile now = session.snapshot();
  CHECK(test::open_phases(now.processes[0]) ==
        "function:a name that is longer than the one before > inner:its own");
  CHECK(now.processes[0].open[0].phases[0].elapsed_ns == 36);
  CHECK(now.processes[0].open[0].phases[1].elapsed_ns == 31);
  inner.end();
  std::thread{[from = pt::current_context()] {
    const pt::adopted_context here{from};
    PHASETRACE_PHASE("elsewhere");
  }}.join();
  function.end();
  CHECK(seen.events().at(0).subject == "its own");
  CHECK(seen.events().at(1).subject == "a name that is longer than the one before");
  CHECK(seen.events().at(2).subject == "a name that is longer than the one before");
  CHECK(seen.events().at(2).size == 9);
}

TEST_CASE("an interval holds only its own part of a call whose subject comes late") {
  const fake_clock clock;
  const pt::session session{pt::session_options{}};
  fake_clock::pass(1);
  pt::movable_phase function{"function", "unnamed"};
  fake_clock::pass(100);
  CHECK(session.snapshot(pt::snapshot_range::since_last).thread_ns == 100);
  fake_clock::pass(20);
  function.set_subject("f");
  fake_clock::pass(3);
  function.end();
  const pt::profile gained = session.snapshot(pt::snapshot_range::since_last);
  REQUIRE(gained.subjects.size() == 1);
  CHECK(std::tuple{gained.subjects[0].subject, gained.subjects[0].count, gained.subjects[0].total_ns} ==
        std::tuple{"f", 0U, 23});
}

TEST_CASE("counts are exact by phase and subject, also outside any phase, and stay off the timeline") {
  const test::temporary_folder folder;
  const auto fold = [](int times) {
    for (int i = 0; i < times; ++i)
      PHASETRACE_COUNT("folded");
  };
  const pt::profile all = test::record(test::recording_to(folder), [&] {
    fold(7);
    for (const int times : {200'000, 5}) {
      const pt::phase pass{"instcombine", times == 5 ? "g" : "f"};
      fold(times);
      {
        PHASETRACE_PHASE("inner");
        fold(2);
      }
      fold(1);
      std::thread{[&, from = pt::current_context()] {
        const pt::adopted_context here{from};
        fold(10);
      }}.join();
    }
    fold(1);
  });
  CHECK(own_sum(test::subject(all, "instcombine", "f").metrics, "folded") == 200'011);
  CHECK(own_sum(test::subject(all, "instcombine", "g").metrics, "folded") == 16);
  CHECK(named(named(all.phases, "instcombine").metrics, "folded").value.as_integer() == 200'031);
  CHECK(own_sum(all.outside_phases, "folded") == 8);
  CHECK(test::timeline_of(all).messages == 0);
  CHECK_FALSE(test::contains(test::chrome_trace(all), "folded"));
  CHECK_CONTAINS(test::json_report(all), R"("outside_phases":{"folded":8})");
  const std::string listed = *pt::format_view(all, "counters");
  CHECK_CONTAINS(listed, "200039  folded\n");
  CHECK_CONTAINS(listed, "200011  f  (folded in instcombine)\n");
  CHECK_CONTAINS(listed, "8  folded  (outside any phase)\n");
}

TEST_CASE("what is counted or added is in the recording before its phase ends") {
  const pt::session session{pt::session_options{}};
  pt::phase hung{"gvn"};
  for (int i = 0; i < 3; ++i) {
    PHASETRACE_COUNT("rounds");
    hung.add_own("visits", 10);
  }
  const pt::profile now = session.snapshot();
  CHECK(own_sum(now.phases.at(0).metrics, "rounds") == 3);
  CHECK(own_sum(now.phases.at(0).metrics, "visits") == 30);
}

TEST_CASE("a count follows sessions as they come and go, and listeners see it at the phase's end") {
  const auto count = [](std::int64_t amount) {
    for (int i = 0; i < 3; ++i)
      PHASETRACE_COUNT("n", amount);
  };
  const auto outside = [](const pt::session& from) { return own_sum(from.snapshot().outside_phases, "n"); };
  const pt::event_capture seen;
  {
    PHASETRACE_PHASE("before any session");
    count(1);
    pt::session first{pt::session_options{}};
    count(10);
    {
      const pt::session second{pt::session_options{}};
      count(100);
      CHECK(outside(second) == 300);
    }
    first.deactivate();
    count(1000);
    first.activate();
    count(10'000);
    CHECK(outside(first) == 30'330);
  }
  CHECK(std::get<std::int64_t>(seen.events().at(0).attributes.at(0).second) == 33'333);
}

TEST_CASE("a count that outgrows an integer, or meets a real number, goes on as a real number") {
  const pt::session session{pt::session_options{}};
  {
    pt::phase pass{"pass"};
    for (int i = 0; i < 4; ++i) {
      PHASETRACE_COUNT("large", INT64_MAX / 2);
      PHASETRACE_COUNT("mixed", 2);
      pass.add("mixed", 0.25);
    }
  }
  const pt::profile all = session.snapshot();
  CHECK(named(all.phases.at(0).metrics, "large").value.as_double() == 0x1p64);
  CHECK(named(all.phases.at(0).metrics, "mixed").value.as_double() == 9);
}

TEST_CASE("CPU time follows a late subject, and stops while a task is suspended") {
  const auto burn = [] {
    for (const std::int64_t start_ns = pt::detail::os::thread_cpu_ns();
         pt::detail::os::thread_cpu_ns() - start_ns < 20'000'000;) {
    }
  };
  pt::session_options options;
  options.cpu_time = true;
  const pt::session session{options};
  pt::task job;
  pt::movable_phase function;
  {
    const pt::running_task here{job};
    function.restart("function", "unnamed");
    pt::movable_phase inner{"inner"};
    burn();
    inner.end();
    function.set_subject("f");
  }
  burn();
  const pt::running_task here{job};
  function.end();
  const pt::profile all = session.snapshot();
  const pt::metric& used = named(test::subject(all, "function", "f").metrics, "cpu_ns");
  CHECK(used.value.as_integer() / 10'000'000 == 2);
  CHECK(used.self.as_integer() / 10'000'000 == 0);
}

TEST_CASE("a recursive phase that is named late holds no instant twice, and loses none") {
  const bool is_inner_named = GENERATE(true, false);
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [&] {
    fake_clock::pass(10);
    pt::phase outer{"instantiate", "a.c"};
    fake_clock::pass(10);
    pt::movable_phase inner{"instantiate"};
    timed("work", 100);
    fake_clock::pass(9);
    inner.set_subject(is_inner_named ? "vector" : "");
    fake_clock::pass(10);
    inner.end();
    fake_clock::pass(10);
    outer.set_subject("vector");
    fake_clock::pass(10);
  });
  CHECK(test::subject(all, "instantiate", "vector").total_ns == 150);
  if (!is_inner_named)
    CHECK(test::subject(all, "instantiate", "a.c").total_ns == 120);
}

TEST_CASE("a listener that counts, and many counters, take nothing from a phase") {
  const auto count = [] { PHASETRACE_COUNT("bytes", 10); };
  const pt::subscription early = pt::on_phase_begin([&](const pt::open_phase&) { count(); });
  const pt::event_capture another;
  const pt::session session{pt::session_options{}};
  {
    pt::phase pass{"pass"};
    count();
    static char names[200][4];
    for (char(&name)[4] : names) {
      std::to_string(100 + (&name - names)).copy(name, 3);
      pt::detail::count_on_bus(name);
    }
    pass.add("hoisted", 3);
  }
  const pt::profile all = session.snapshot();
  CHECK(own_sum(all.phases.at(0).metrics, "bytes") == 10);
  CHECK(own_sum(all.phases[0].metrics, "hoisted") == 3);
  CHECK(all.phases[0].metrics.size() == 202);
  CHECK(all.dropped.empty());
}
