// Tasks and spans, and phases that end where they should not.
#include "fixture.hpp"

#include <phasetrace/listeners.hpp>
#include <phasetrace/report.hpp>
#include <phasetrace/scoped_listeners.hpp>
#include <phasetrace/span.hpp>
#include <phasetrace/task.hpp>

#include <array>
#include <deque>
#include <filesystem>
#include <map>
#include <random>
#include <thread>

using test::fake_clock;
using test::named;
using test::timed;

namespace {

/// Fails unless each track's phases come in the order that they ended, and nest strictly.
class track_checker final : public pt::timeline_visitor {
public:
  std::map<std::uint32_t, std::string> names;
  std::map<std::string, std::int64_t> time_by_name;

  explicit track_checker(const pt::profile& all) { all.processes.at(0).read_timeline(*this); }

private:
  void on_thread(std::uint32_t id, std::string_view name) override { names[id] = name; }
  void on_warning(const std::string& message) override { FAIL(message); }
  void on_phase(const pt::timeline_phase& phase) override {
    auto& before = tracks_[phase.thread];
    bool is_sound = phase.start_ns < phase.end_ns && (before.empty() || before.back().second < phase.end_ns);
    while (!before.empty() && before.back().first > phase.start_ns)
      before.pop_back();
    if (!is_sound || (!before.empty() && before.back().second >= phase.start_ns))
      FAIL(phase.name << " at " << phase.start_ns << " overlaps another");
    before.emplace_back(phase.start_ns, phase.end_ns);
    time_by_name[std::string{phase.name}] += phase.end_ns - phase.start_ns;
  }

  std::map<std::uint32_t, std::vector<std::pair<std::int64_t, std::int64_t>>> tracks_;
};

/// Does random things in a few tasks, and keeps the figures that a report should give.
class random_jobs {
public:
  /// Count, total, self, the sum of sizes and a counter, by phase and subject.
  using figures = std::map<std::pair<std::string, std::string>, std::array<std::int64_t, 5>>;
  figures expected;

  explicit random_jobs(unsigned seed) : random_{seed} {}

  void run() {
    for (int turn = 0; turn < 60; ++turn) {
      job& own = jobs_[random_() % 3];
      fake_clock::pass(20);
      const pt::running_task here{own.task};
      for (auto left = random_() % 12; left != 0; --left)
        act(own.calls);
      work(own.calls);
    }
    for (job& own : jobs_) {
      fake_clock::pass(20);
      const pt::running_task here{own.task};
      while (!own.calls.empty()) {
        work(own.calls);
        end(own.calls);
      }
      fake_clock::pass(20);
    }
  }

private:
  struct call {
    pt::movable_phase guard;
    std::string name, subject;
    std::int64_t size, total_ns, self_ns, counted;
  };
  struct job {
    pt::task task;
    std::vector<call> calls;
  };

  void work(std::vector<call>& calls) {
    const auto ns = static_cast<std::int64_t>(20 + random_() % 50);
    fake_clock::pass(static_cast<std::uint64_t>(ns));
    for (call& each : calls) {
      each.total_ns += ns;
      each.self_ns += &each == &calls.back() ? ns : 0;
    }
  }

  void act(std::vector<call>& calls) {
    work(calls);
    const auto choice = random_() % 8;
    const std::string subject(1 + random_() % 3 * 20, static_cast<char>('a' + random_() % 2));
    const auto size = static_cast<std::int64_t>(random_() % 100);
    if (calls.empty() || (choice < 3 && calls.size() < 6)) {
      const std::string name =
          "depth " + std::to_string(calls.size()) + static_cast<char>('x' + random_() % 2);
      call next{{}, name, choice == 0 ? subject : "", choice == 1 ? size : -1, 0, 0, 0};
      next.guard.restart(name, next.subject, next.size);
      calls.push_back(std::move(next));
    } else if (call& any = calls[random_() % calls.size()]; choice == 3) {
      any.guard.set_subject(any.subject = subject);
    } else if (choice == 4) {
      any.guard.set_size(any.size = size);
    } else if (choice == 5) {
      for (int i = 0; i < 2; ++i)
        PHASETRACE_COUNT("n", size);
      calls.back().counted += 2 * size;
    } else {
      end(calls);
    }
  }

  void end(std::vector<call>& calls) {
    std::string subject;
    for (const call& each : calls)
      subject = each.subject.empty() ? subject : each.subject;
    const call& own = calls.back();
    const std::int64_t added[] = {1, own.total_ns, own.self_ns, std::max<std::int64_t>(own.size, 0),
                                  own.counted};
    for (std::size_t at = 0; at < std::size(added); ++at)
      expected[{own.name, subject}][at] += added[at];
    calls.pop_back();
  }

  std::mt19937 random_;
  job jobs_[3];
};

random_jobs::figures figures_of(const pt::profile& all) {
  random_jobs::figures found;
  for (const auto* rows : {&all.subjects, &all.without_subject})
    for (const pt::subject_row& row : *rows)
      found[{std::string{row.phase}, std::string{row.subject}}] = {
          static_cast<std::int64_t>(row.count), row.total_ns, row.self_ns, row.size_sum,
          row.metrics.empty() ? 0 : row.metrics[0].self.as_integer()};
  return found;
}

struct pause_log {
  std::string& heard;

  void on_phase_begin(const pt::open_phase& phase) { (heard += " +") += phase.name; }
  void on_phase_pause(const pt::open_phase& phase) { (heard += " <") += phase.name; }
  void on_phase_resume(const pt::open_phase& phase) { (heard += " >") += phase.name; }
  void on_phase_end(const pt::finished_phase& phase) {
    ((heard += " -") += phase.name) += std::to_string(phase.duration_ns());
  }
};

} // namespace

// With up to one other listener the bus writes through the recorder's cursor, and with more it sends
// messages.
TEST_CASE("tasks, late subjects and counts give exact figures, however the recorder hears of them") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const std::deque<pt::event_capture> others(seed % 3);
    const test::temporary_folder folder;
    random_jobs jobs{seed};
    const pt::profile all = test::record(test::recording_to(folder), [&] {
      const pt::movable_phase loop =
          seed % 2 == 0 ? pt::begin_phase("loop", "the scheduler") : pt::movable_phase{};
      jobs.run();
    });
    random_jobs::figures found = figures_of(all);
    found.erase({"loop", "the scheduler"});
    REQUIRE(found == jobs.expected);
    REQUIRE(all.dropped.empty());
    REQUIRE(all.processes[0].suspended.empty());
    REQUIRE(test::sum_of_self_times(all) == all.thread_ns);
    const track_checker tracks{all};
    REQUIRE(std::count_if(tracks.names.begin(), tracks.names.end(),
                          [](const auto& each) { return each.second.rfind("task ", 0) == 0; }) == 3);
  }
}

TEST_CASE("a task goes on on another thread, and where shows it meanwhile") {
  const test::temporary_folder folder;
  const fake_clock clock;
  pt::session session{test::recording_to(folder)};
  std::string heard;
  const pt::subscription listening = pt::subscribe(pause_log{heard});
  pt::task job;
  pt::movable_phase outer, inner;
  fake_clock::pass(1);
  {
    const pt::running_task here{job};
    fake_clock::pass(1);
    outer.restart("compile", "a.js");
    outer.set("tier", "baseline");
    fake_clock::pass(10);
    inner.restart("parse");
    fake_clock::pass(20);
  }
  fake_clock::pass(1000);
  const pt::profile waiting = session.snapshot();
  CHECK(waiting.processes[0].open.empty());
  REQUIRE(waiting.processes[0].suspended.size() == 1);
  const std::vector<pt::unfinished_phase>& paused = waiting.processes[0].suspended[0].phases;
  CHECK(std::tuple{paused.at(0).elapsed_ns, paused.at(1).elapsed_ns, paused[1].subject} ==
        std::tuple{30, 20, "a.js"});
  CHECK(named(waiting.phases, "parse").incomplete == 1);
  CHECK_CONTAINS(pt::format_where(waiting), ", suspended\n       20 ns in parse on a.js\n");

  pt::profile running;
  std::thread{[&] {
    fake_clock::pass(5000);
    const pt::running_task here{job};
    fake_clock::pass(300);
    inner.end();
    fake_clock::pass(4);
    running = session.snapshot();
    outer.end();
  }}.join();
  CHECK(running.processes[0].suspended.empty());
  CHECK(running.processes[0].open.at(0).phases.at(0).elapsed_ns == 334);
  CHECK(running.processes[0].open[0].task == waiting.processes[0].suspended[0].task);
  CHECK(heard == " +compile +parse <parse <compile >compile >parse -parse320 -compile334");

  fake_clock::pass(9000);
  session.finalize();
  const pt::profile all = test::read(session.path());
  CHECK(test::shape(all.tree) == "compile*1(parse*1)");
  CHECK(std::tuple{all.tree[0].total_ns, all.tree[0].self_ns, all.tree[0].adopted_ns} ==
        std::tuple{334, 14, 0});
  CHECK(named(all.tree[0].metrics, "tier").value.as_text() == "baseline");
  CHECK(all.dropped.empty());
  CHECK(track_checker{all}.time_by_name.at("parse") == 319);
}

TEST_CASE("a task may hold a context, run inside another, and be destroyed at any time") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    pt::movable_phase request{"request", "a.js"};
    const pt::context from = pt::current_context();
    fake_clock::pass(10);
    auto outer = std::make_unique<pt::task>(), inner = std::make_unique<pt::task>();
    std::optional<pt::adopted_context> adopted;
    pt::movable_phase work, abandoned;
    {
      const pt::running_task here{*outer};
      const pt::running_task again{*outer};
      adopted.emplace(from);
      work.restart("work");
      fake_clock::pass(10);
      const pt::running_task nested{*inner};
      abandoned.restart("abandoned");
      inner.reset();
      fake_clock::pass(10);
      request.end();
      fake_clock::pass(10);
    }
    fake_clock::pass(10);
    const pt::running_task here{*outer};
    fake_clock::pass(10);
    work.end();
    adopted.reset();
    outer.reset();
    fake_clock::pass(10);
  });
  CHECK(test::shape(all.tree) == "abandoned*1 request*1(work*1)");
  CHECK(test::subject(all, "work", "a.js").count == 1);
  CHECK(all.dropped.at("lost_end") == 1);
  CHECK(all.processes[0].suspended.empty());
}

TEST_CASE("phases that end on another thread harm no others") {
  const test::temporary_folder folder;
  pt::session session{test::recording_to(folder)};
  pt::movable_phase previous;
  for (int i = 0; i < 600; ++i) {
    pt::movable_phase next{"job"};
    std::thread{[&] { previous.end(); }}.join();
    previous = std::move(next);
  }
  previous.end();
  { PHASETRACE_PHASE("later"); }
  const pt::profile all = session.snapshot();
  CHECK(named(all.tree, "later").count == 1);
  CHECK(test::count_of(all, "job") == 600);
  CHECK(all.dropped == std::map<std::string, std::uint64_t>{{"misplaced_end", 599}});
  CHECK(all.processes[0].open.empty());
}

TEST_CASE("spans overlap phases and each other, with exact totals and a track of their own") {
  const test::temporary_folder folder;
  pt::span never_ended;
  const pt::profile all = test::record(test::recording_to(folder), [&] {
    fake_clock::pass(10);
    pt::span outer{"header", "a.h", 40};
    fake_clock::pass(10);
    pt::movable_phase parse{"parse"};
    fake_clock::pass(10);
    pt::span inner{"header", [] { return std::string{"b.h"}; }};
    fake_clock::pass(10);
    never_ended = pt::span{"module", "m"};
    fake_clock::pass(10);
    outer.end();
    fake_clock::pass(100);
    parse.end();
    fake_clock::pass(1000);
    inner.end();
    fake_clock::pass(10);
  });
  CHECK(test::subject(all, "header", "a.h").total_ns == 40);
  CHECK(test::subject(all, "header", "a.h").mean_size() == 40);
  CHECK(test::subject(all, "header", "b.h").total_ns == 1120);
  const pt::phase_row& headers = named(all.phases, "header");
  CHECK(std::tuple{headers.count, headers.total_ns, headers.self_ns} == std::tuple{2U, 1140, 0});
  CHECK(test::shape(all.tree) == "parse*1");
  CHECK(all.thread_ns == 130);
  REQUIRE(all.processes[0].open_spans.size() == 1);
  CHECK(all.processes[0].open_spans[0].phases.at(0).elapsed_ns == 1120);
  CHECK_CONTAINS(pt::format_where(all), "in module on m\n");
  CHECK(track_checker{all}.names.size() == 4);
  CHECK(track_checker{all}.time_by_name.at("header") == 1160);
}

TEST_CASE("spans may end on another thread and outlive their own, and are limited") {
  const pt::session session{pt::session_options{}};
  std::vector<pt::span> spans;
  std::thread{[&] {
    for (std::size_t i = 0; i < pt::limits::depth + 2; ++i)
      spans.emplace_back("header", std::to_string(i));
  }}.join();
  spans[0].end();
  CHECK(session.snapshot().processes[0].open_spans.at(0).phases.size() == pt::limits::depth - 1);
  spans.clear();
  const pt::profile all = session.snapshot();
  CHECK(all.processes[0].open_spans.empty());
  CHECK(all.dropped == std::map<std::string, std::uint64_t>{{"span_limit", 2}});
}

TEST_CASE("spans that end oldest first take a node each") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    std::deque<pt::span> open;
    for (int i = 0; i < 5000 || !open.empty(); ++i) {
      fake_clock::pass(10);
      if (i < 5000)
        open.emplace_back("read", std::to_string(i));
      fake_clock::pass(10);
      if (i >= 99)
        open.pop_front();
    }
  });
  CHECK(std::all_of(all.subjects.begin(), all.subjects.end(),
                    [](const pt::subject_row& row) { return row.total_ns == 1990; }));
  CHECK(all.phases.at(0).total_ns == 4999 * 20 + 1990);
  CHECK(std::filesystem::file_size(all.processes[0].path) < 1'000'000);
  CHECK(track_checker{all}.names.size() == 100);
}

TEST_CASE("a session records a task's phase to its end exactly if it was active at the beginning") {
  const fake_clock clock;
  pt::session first{pt::session_options{}}, second{pt::session_options{}};
  pt::task job;
  pt::movable_phase open;
  second.deactivate();
  for (const bool is_first_turn : {true, false}) {
    fake_clock::pass(10);
    const pt::running_task here{job};
    fake_clock::pass(10);
    if (is_first_turn)
      open.restart("job");
    fake_clock::pass(100);
    if (!is_first_turn)
      open.end();
    first.deactivate();
    second.activate();
  }
  CHECK(first.snapshot().phases.at(0).total_ns == 210);
  CHECK(second.snapshot().phases.empty());
}

TEST_CASE("a task that runs inside a phase of the same path is in its total once") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    fake_clock::pass(10);
    const pt::phase outer{"query"};
    fake_clock::pass(10);
    pt::task job;
    const pt::running_task here{job};
    timed("query", 100);
    fake_clock::pass(10);
  });
  CHECK(all.tree.at(0).total_ns == all.thread_ns);
}
