// A request's profile has its own work, and nothing else.
#include "runtime/recorder/fixture.hpp"

#include <phasetrace/metrics.hpp>
#include <phasetrace/request_profile.hpp>
#include <phasetrace/span.hpp>
#include <phasetrace/task.hpp>

#include <optional>
#include <random>
#include <thread>

using test::fake_clock, test::shape, test::timed;

namespace {

/// Every figure of the totals.
std::string totals_of(const pt::profile& all) {
  std::string text = shape(all.tree);
  std::set<std::string> rows;
  for (const pt::subject_row& row : all.subjects) {
    std::string line = fmt::format("\n{} {} {} {} {} {}", row.phase, row.subject, row.count, row.total_ns,
                                   row.self_ns, row.size_sum);
    for (const pt::metric& each : row.metrics)
      line += fmt::format(" {}={}/{}", each.name, each.self.as_integer(), each.value.as_integer());
    rows.insert(line);
  }
  for (const std::string& row : rows)
    text += row;
  for (const pt::series_row& row : all.scalars)
    text += fmt::format("\n{} {} {}", row.name, row.count, row.sum.as_integer());
  return text;
}

void random_work(std::mt19937& random, int depth) {
  fake_clock::pass(10);
  pt::phase guard{"p" + std::to_string(random() % 3), "f" + std::to_string(random() % 3), random() % 9};
  for (auto steps = random() % 6; steps != 0; --steps) {
    fake_clock::pass(10 + random() % 100);
    switch (random() % 7) {
    case 0: PHASETRACE_COUNT("folded", 2); break;
    case 1: guard.add("added", 3); break;
    case 2: guard.set_subject("late" + std::to_string(random() % 2), 4); break;
    case 3: pt::record_scalar("nodes", random() % 50); break;
    default: depth < 4 ? random_work(random, depth + 1) : void();
    }
  }
  fake_clock::pass(10);
}

} // namespace

TEST_CASE("on any work, a request, its saved recording and a session agree") {
  const fake_clock clock;
  std::mt19937 random{1};
  for (int trial = 0; trial < 40; ++trial) {
    const test::temporary_folder folder;
    pt::session session{test::recording_to(folder)};
    pt::request_profile request;
    for (int at = 0; at < 3; ++at)
      random_work(random, 0);
    session.finalize();
    const pt::profile seen = request.finish(), recorded = test::read(session.path());
    CHECK(totals_of(seen) == totals_of(recorded));
    CHECK(totals_of(test::read(*request.save(folder / "slow requests"))) == totals_of(recorded));
    CHECK(test::timeline_of(seen).phases.size() == test::timeline_of(recorded).phases.size());
    CHECK(test::timeline_of(seen).messages == test::timeline_of(recorded).messages);
    CHECK((seen.dropped.empty() && seen.warnings.empty()));
  }
}

TEST_CASE("a request begins and stops where it is told to") {
  const fake_clock clock;
  const pt::request_profile outermost;
  PHASETRACE_PHASE("serve", "server");
  timed("before", 100);
  pt::request_profile outer;
  std::optional<pt::phase> open{std::in_place, "batch"};
  pt::request_profile inner;
  timed("hover", 500, "a.lua");
  PHASETRACE_COUNT("hits");
  {
    const pt::span reading{"read", "b.lua"};
    fake_clock::pass(7);
  }
  const pt::profile seen = inner.finish();
  timed("after", 100);
  CHECK(shape(seen.tree) == "hover*1");
  CHECK((test::subject(seen, "hover", "a.lua").total_ns == 500 &&
         test::subject(seen, "read", "b.lua").total_ns == 7));
  CHECK(test::named(seen.outside_phases, "hits").value.as_integer() == 1);
  CHECK((inner.elapsed().count() == 508 && seen.wall_ns == 508));
  CHECK(shape(inner.finish().tree) == "hover*1");

  const pt::profile around = outer.finish();
  CHECK(shape(around.tree) == "batch*1(after*1 hover*1)");
  CHECK(test::named(around.phases, "batch").incomplete == 1);
}

TEST_CASE("requests on many threads see only their own work, and what was adopted from it") {
  pt::session session;
  const pt::metrics_collector collector;
  std::vector<std::string> shapes(8);
  std::vector<std::thread> servers;
  servers.reserve(shapes.size());
  for (std::string& seen : shapes) {
    servers.emplace_back([&seen, name = "r" + std::to_string(servers.size())] {
      for (int round = 0; round < 20; ++round) {
        pt::request_profile request;
        pt::context from;
        {
          const pt::phase guard{name};
          from = pt::current_context();
        }
        const auto help = [&from] {
          PHASETRACE_PHASE("idle");
          const pt::adopted_context here{from};
          PHASETRACE_PHASE("help");
          PHASETRACE_COUNT("helped");
        };
        std::thread{help}.join();
        // This one goes on while the request stops, and after its log has gone to another.
        std::thread late{[from] {
          const pt::adopted_context here{from};
          for (int at = 0; at < 50; ++at)
            pt::record_event("late");
        }};
        const pt::profile all = request.finish();
        seen += shape(all.tree) == name + "*1(help*1)" &&
                        test::named(all.tree[0].metrics, "helped").value.as_integer() == 1
                    ? ""
                    : shape(all.tree);
        late.join();
      }
    });
  }
  for (std::thread& each : servers)
    each.join();
  CHECK(shapes == std::vector<std::string>(8));
  CHECK(test::count_of(session.snapshot(), "help") == 160);
  CHECK_CONTAINS(collector.text(), "\"help\"} 160\n");
}

TEST_CASE("work that outlives its request does not go to the next") {
  pt::context stale;
  {
    const pt::request_profile first;
    PHASETRACE_PHASE("first");
    stale = pt::current_context();
  }
  pt::request_profile second;
  {
    const pt::adopted_context here{stale};
    PHASETRACE_PHASE("left over");
  }
  timed("second", 0);
  CHECK(shape(second.finish().tree) == "second*1");
}

TEST_CASE("a request follows its task, and not the tasks that run in between") {
  const fake_clock clock;
  const pt::request_profile listening;
  struct job {
    pt::task phases;
    std::optional<pt::request_profile> request;
    pt::movable_phase open;
  } jobs[2];
  // Far more turns than a stack has frames.
  for (int turn = 0; turn < 2000; ++turn) {
    job& own = jobs[turn % 2];
    timed("schedule", 5);
    const pt::running_task here{own.phases};
    if (!own.request)
      own.request.emplace();
    fake_clock::pass(10);
    if (turn / 2 % 2 == 0)
      own.open.restart(turn % 2 == 0 ? "hover" : "index");
    fake_clock::pass(100);
    if (turn / 2 % 2 != 0)
      own.open.end();
    fake_clock::pass(10);
  }
  const pt::running_task here{jobs[0].phases};
  const pt::profile seen = jobs[0].request->finish();
  CHECK(shape(seen.tree) == "hover*500");
  CHECK(seen.phases.at(0).total_ns == 500L * 220);
}

TEST_CASE("a long request has its whole timeline, a counter takes no room, and past the limit it says so") {
  pt::request_profile request;
  for (int at = 0; at < 30'000; ++at)
    timed("pass", 0, {"f", at});
  {
    pt::phase guard{"count"};
    for (int at = 0; at < 500'000; ++at) {
      PHASETRACE_COUNT("steps");
      guard.add("weight", 0.5);
    }
  }
  const pt::profile seen = request.finish();
  CHECK((test::timeline_of(seen).phases.size() == 30'001 && seen.dropped.empty()));
  CHECK(test::named(test::named(seen.phases, "count").metrics, "steps").value.as_integer() == 500'000);
  CHECK(test::named(test::named(seen.phases, "count").metrics, "weight").value.as_double() == 250'000);

  const fake_clock clock;
  pt::request_profile huge;
  PHASETRACE_PHASE("compile");
  const std::string subject(4000, 'x');
  for (int at = 0; at < 20'000; ++at)
    timed("pass", 9, subject);
  timed("the slow one", 1'000'000);
  const pt::profile cut = huge.finish();
  const std::uint64_t kept = test::count_of(cut, "pass");
  CHECK((kept > 15'000 && (cut.dropped.at("request_limit") / 2) + kept == 20'001));
  CHECK(
      (cut.wall_ns == huge.elapsed().count() && cut.phases.at(0).name == "(not recorded: the log was full)"));
}

TEST_CASE("requests with ever new subjects leave no memory behind") {
  const auto serve = [](int from, int to) {
    for (int at = from; at < to; ++at) {
      pt::request_profile request;
      char subject[32];
      timed("request", 0, std::string_view{subject, fmt::format_to_n(subject, 32, "doc.lua@v{}", at).size});
    }
  };
  serve(0, 1000);
  const long before = test::resident_pages();
  serve(1000, 100'000);
  CHECK(test::resident_pages() - before < 64);
  pt::request_profile last;
  timed("request", 0, "the last");
  CHECK(last.finish().subjects.at(0).subject == "the last");
}

TEST_CASE("a request that cannot be saved says why, and can still be finished") {
  const test::temporary_folder folder;
  test::write_file(folder / "file", "");
  pt::request_profile request;
  timed("hover", 0);
  CHECK_CONTAINS(request.save(folder / "file/slow").error(), "cannot record to " + folder / "file/slow");
  CHECK(shape(request.finish().tree) == "hover*1");
}

TEST_CASE("an outer request keeps the work of inner ones that have stopped, in any order") {
  pt::request_profile outer;
  pt::context late;
  for (int round = 0; round < 3; ++round) {
    pt::request_profile inner;
    PHASETRACE_PHASE("handle");
    late = pt::current_context();
    CHECK(shape(inner.finish().tree) == "handle*1");
  }
  std::unique_ptr<pt::request_profile> latest;
  for (int round = 0; round < 1000; ++round) {
    latest = std::make_unique<pt::request_profile>();
    timed("overlapped", 0);
  }
  std::thread{[&late] {
    const pt::adopted_context here{late};
    timed("background", 0);
  }}.join();
  CHECK(shape(latest->finish().tree) == "overlapped*1");
  timed("last", 0);
  CHECK(shape(outer.finish().tree) == "handle*3(background*1) last*1 overlapped*1000");
}

TEST_CASE("other work that a request's thread runs is not the request's own time") {
  const fake_clock clock;
  pt::context indexer;
  {
    const pt::request_profile other;
    PHASETRACE_PHASE("indexer");
    indexer = pt::current_context();
  }
  pt::task unrelated;
  pt::movable_phase suspended;
  pt::request_profile request;
  fake_clock::pass(1);
  {
    PHASETRACE_PHASE("hover");
    for (int turn = 0; turn < 2; ++turn) {
      fake_clock::pass(10);
      const pt::running_task here{unrelated};
      if (turn == 0)
        suspended.restart("lint");
      timed("rule", 999);
      if (turn == 1)
        suspended.end();
    }
    const pt::adopted_context stolen{indexer};
    timed("index", 5000);
    fake_clock::pass(9);
  }
  const pt::profile seen = request.finish();
  CHECK(shape(seen.tree) == "hover*1((other work)*3)");
  CHECK(test::named(seen.phases, "hover").self_ns == 30);
  CHECK(test::named(seen.phases, "(other work)").self_ns == 7000);
}

TEST_CASE("a request's span may end on any thread") {
  pt::request_profile request;
  std::thread{[](pt::span) {}, pt::span{"read", "a.h"}}.join();
  const pt::profile seen = request.finish();
  CHECK((test::named(seen.phases, "read").count == 1 && test::named(seen.phases, "read").incomplete == 0));
}

TEST_CASE("each saved request is a run, and does not count again beside a session's recording") {
  const test::temporary_folder folder;
  pt::session session{test::recording_to(folder)};
  test::set_variable("PHASETRACE_RUN_ID", "server");
  for (int round = 0; round < 2; ++round) {
    pt::request_profile request;
    timed("hover", 0);
    REQUIRE(request.save(folder / "slow"));
  }
  test::set_variable("PHASETRACE_RUN_ID", "");
  session.finalize();
  const pt::profile slow = test::read(folder / "slow"), both = test::read(folder.path());
  CHECK(slow.processes.at(0).run_id != slow.processes.at(1).run_id);
  CHECK((test::count_of(both, "hover") == 2 && both.warnings.size() == 1));
}

TEST_CASE("a burst of requests gives its memory back") {
  const long before = test::resident_pages();
  std::vector<std::unique_ptr<pt::request_profile>> open(2000);
  const std::string subject(4000, 'x');
  for (auto& each : open) {
    pt::task job;
    const pt::running_task here{job};
    each = std::make_unique<pt::request_profile>();
    for (int at = 0; at < 8; ++at)
      timed("pass", 0, subject);
  }
  const long at_peak = test::resident_pages();
  open.clear();
  CHECK(test::resident_pages() - before < (at_peak - before) / 2);
}
