// Snapshots of what happened since the last one.
#include "fixture.hpp"

#include <atomic>
#include <map>
#include <random>
#include <set>
#include <thread>

using test::fake_clock, test::named;

namespace {

constexpr pt::snapshot_range since_last = pt::snapshot_range::since_last;

using figures = std::map<std::string, double>;

void add_figures(figures& sums, const std::vector<pt::tree_node>& nodes, const std::string& above) {
  for (const pt::tree_node& node : nodes) {
    const std::string path = above + '/' + std::string{node.name};
    sums[path + " count"] += static_cast<double>(node.count);
    sums[path + " total"] += static_cast<double>(node.total_ns);
    sums[path + " self"] += static_cast<double>(node.self_ns);
    for (const pt::metric& each : node.metrics)
      sums[path + ' ' + std::string{each.name}] += each.value.as_double();
    add_figures(sums, node.children, path);
  }
}

/// Every figure that should add up over ranges.
void add_figures(figures& sums, const pt::profile& all) {
  add_figures(sums, all.tree, "");
  for (const pt::subject_row& row : all.subjects) {
    const std::string key = std::string{row.phase} + " on " + std::string{row.subject};
    sums[key] += static_cast<double>(row.self_ns);
    sums[key + " size"] += static_cast<double>(row.size_sum);
  }
  for (const pt::series_row& row : all.scalars) {
    sums["scalar count"] += static_cast<double>(row.count);
    sums["scalar sum"] += row.sum.as_double();
  }
  sums["wall"] += static_cast<double>(all.wall_ns);
}

} // namespace

TEST_CASE("a snapshot since the last holds only what happened meanwhile") {
  const fake_clock clock;
  const pt::session session;
  const auto request = [](const char* name, int size) {
    fake_clock::pass(1);
    pt::phase guard{name, pt::subject{name, size}};
    guard.add("nodes", size);
    guard.set("mode", name);
    pt::record_scalar("size", size);
    fake_clock::pass(100);
  };
  request("hover", 7);
  request("complete", 50);
  pt::record_event("old");
  pt::record_duration("invalid", -1);
  CHECK(test::shape(session.snapshot(GENERATE(pt::snapshot_range::so_far, since_last)).tree) ==
        "complete*1 hover*1");

  request("complete", 20);
  const pt::profile gained = session.snapshot(since_last);
  CHECK(test::shape(gained.tree) == "complete*1");
  CHECK(std::tuple{gained.thread_ns, gained.wall_ns} == std::tuple{100, 101});
  CHECK(test::subject(gained, "complete", "complete").size_sum == 20);
  CHECK(named(gained.tree[0].metrics, "nodes").value.as_integer() == 20);
  CHECK(named(gained.tree[0].metrics, "mode").value.as_text() == "complete");
  const pt::series_row& size = named(gained.scalars, "size");
  CHECK(std::tuple{size.count, size.sum.as_integer(), size.min.as_integer(), size.max.as_integer()} ==
        std::tuple{1U, 20, 20, 20});
  CHECK((gained.events.empty() && gained.dropped.empty()));

  CHECK(session.snapshot(since_last).tree.empty());
  CHECK(test::shape(session.snapshot().tree) == "complete*2 hover*1");
}

TEST_CASE("a call that spans snapshots is counted in the first, and its time is split") {
  const fake_clock clock;
  pt::session session;
  const auto serve_after = [&session](std::uint64_t ns) {
    fake_clock::pass(ns);
    const pt::profile gained = session.snapshot(since_last);
    const pt::phase_row& row = named(gained.phases, "serve");
    return std::tuple{row.count, row.total_ns, row.incomplete};
  };
  fake_clock::pass(1);
  pt::movable_phase serve = pt::begin_phase("serve");
  CHECK(serve_after(10) == std::tuple{1U, 10, 1U});
  CHECK(serve_after(20) == std::tuple{0U, 20, 1U});
  fake_clock::pass(30);
  const bool ends = GENERATE(true, false);
  ends ? serve.end() : session.finalize();
  CHECK(serve_after(1000) == std::tuple{0U, 30, ends ? 0U : 1U});
  fake_clock::pass(5);
  CHECK(session.snapshot(since_last).phases.empty());
}

TEST_CASE("the ranges of a random program add up to its whole profile") {
  std::mt19937 random{GENERATE(1U, 2U, 3U, 4U)};
  const fake_clock clock;
  const pt::session session;
  const char* const names[] = {"a", "b", "c"};
  const auto any_number = [&random] {
    return random() % 20 == 0 ? pt::number{0.25} : pt::number{static_cast<int>(random() % 9) - 3};
  };
  std::vector<pt::movable_phase> open;
  figures summed, whole;
  for (int step = 0; step < 600 || !open.empty(); ++step) {
    fake_clock::pass(1 + random() % 50);
    const auto action = step < 600 ? random() % 10 : 9;
    if (action == 0) {
      add_figures(summed, session.snapshot(since_last));
    } else if (action == 1) {
      pt::record_scalar("value", any_number());
    } else if (action < 6 && open.size() < 4) {
      open.push_back(pt::begin_phase(names[random() % 3], pt::subject{names[random() % 3], random() % 9}));
    } else if (!open.empty()) {
      open.back().add("summed", any_number());
      open.back().add_own("own", any_number());
      open.pop_back();
    }
  }
  add_figures(summed, session.snapshot(since_last));
  add_figures(whole, session.snapshot());
  CHECK(whole.size() > 100);
  CHECK(summed == whole);
}

TEST_CASE("threads that take snapshots while another records get each call once") {
  const pt::session session;
  std::atomic<bool> is_done{false};
  std::atomic<std::uint64_t> counted{0};
  const auto count = [&] {
    do
      counted += test::count_of(session.snapshot(since_last), "work");
    while (!is_done);
  };
  std::thread first{count}, second{count};
  for (int i = 0; i < 20'000; ++i)
    const pt::phase guard{"work", std::to_string(i % 300)};
  is_done = true;
  first.join();
  second.join();
  count();
  CHECK(counted == 20'000);
}

TEST_CASE("a range's overhead is that of its own phases") {
  const pt::session session;
  for (int i = 0; i < 1000; ++i)
    const pt::phase guard{"early"};
  const std::int64_t early_ns = session.snapshot().processes.at(0).overhead_ns;
  { const pt::phase guard{"late"}; }
  const std::int64_t late_ns = session.snapshot(since_last).processes.at(0).overhead_ns;
  CHECK((late_ns > 0 && late_ns <= early_ns / 1000 + 1));
}

TEST_CASE("a property that changes its type is never read as the bits of the other type") {
  const pt::session session;
  std::atomic<bool> is_done{false};
  std::thread writer{[&is_done] {
    for (bool is_whole = true; !is_done; is_whole = !is_whole)
      pt::phase{"pass"}.set("ratio", is_whole ? pt::attribute_value{1} : pt::attribute_value{0.5});
  }};
  std::set<double> seen;
  for (int taken = 0; taken < 3000 || seen.size() < 2; ++taken)
    for (const pt::phase_row& row : session.snapshot().phases)
      for (const pt::metric& each : row.metrics)
        seen.insert(each.value.as_double());
  is_done = true;
  writer.join();
  CHECK(seen == std::set<double>{0.5, 1});
}

TEST_CASE("a metric of integers and doubles adds up, also past 63 bits") {
  const pt::session session;
  for (const pt::number amount : {pt::number{1}, pt::number{0.5}, pt::number{2}})
    pt::phase{"mixed"}.add("cost", amount);
  for (int i = 0; i < 3; ++i)
    pt::phase{"large"}.add("cost", std::int64_t{1} << 62U);
  const pt::profile all = session.snapshot();
  CHECK(test::named(all.phases, "mixed").metrics.at(0).value.as_double() == 3.5);
  CHECK(test::named(all.phases, "large").metrics.at(0).value.as_double() == 0x3p62);
}
