// Random trees of phases from several threads, written and read back, against a naive model.
#include "fixture.hpp"

#include <map>
#include <mutex>
#include <random>
#include <thread>

namespace {

struct totals {
  std::uint64_t count = 0;
  std::int64_t total_ns = 0, self_ns = 0;
};

using table = std::map<std::string, totals>;

struct model {
  std::mutex mutex;
  table phases, subjects, paths;
  std::size_t calls = 0;
};

/// Where a thread's new phases are filed.
struct position {
  std::string path, subject;
};

/// A new thread may inherit a lane, whose time cannot go back. So it takes its lane, and only then its time.
void start_later_than_other_threads() {
  static std::atomic<std::uint64_t> threads{0};
  pt::record_event("thread");
  test::fake_clock::pass(++threads * 10'000'000'000);
}

class random_program {
public:
  random_program(model& expected, unsigned seed) : expected_{expected}, random_{seed} {}

  /// Returns the time that this thread spent in the phases.
  std::int64_t run_children(const position& under, int depth) {
    std::int64_t sum = 0;
    for (auto count = depth == 0 ? 0 : random_() % 5; count != 0; --count) {
      const auto choice = random_() % 12;
      if (choice == 0)
        run_on_new_thread(under, depth - 1);
      else if (choice == 1 && !earlier_.first.empty())
        sum += run_in_earlier_context(depth - 1);
      else
        sum += run_phase(under, depth - 1);
    }
    return sum;
  }

private:
  void pass_time() {
    const auto ns = static_cast<std::int64_t>(1 + random_() % (random_() % 8 == 0 ? 1'000'000 : 100));
    test::fake_clock::pass(static_cast<std::uint64_t>(ns));
    now_ += ns;
  }

  std::int64_t run_phase(const position& under, int depth) {
    const std::string name(1, static_cast<char>('a' + random_() % 3));
    const std::string own_subject = random_() % 3 == 0 ? "s" + std::to_string(random_() % 3) : "";
    const position here{under.path + '/' + name, own_subject.empty() ? under.subject : own_subject};
    const std::string pair = name + ' ' + here.subject;
    const bool is_first_of_name = open_[name]++ == 0, is_first_of_pair = open_[pair]++ == 0,
               is_first_of_path = open_[here.path]++ == 0;
    pass_time();
    const std::int64_t start = now_;
    pt::movable_phase guard =
        own_subject.empty() ? pt::begin_phase(name) : pt::begin_phase(name, own_subject);
    if (random_() % 4 == 0)
      earlier_ = {pt::current_context(), here};
    const std::int64_t children = run_children(here, depth);
    pass_time();
    guard.end();
    --open_[name];
    --open_[pair];
    --open_[here.path];

    const std::int64_t total = now_ - start;
    const auto add = [&](totals& row, bool counts_to_total) {
      row = {row.count + 1, row.total_ns + (counts_to_total ? total : 0), row.self_ns + total - children};
    };
    const std::lock_guard lock{expected_.mutex};
    ++expected_.calls;
    add(expected_.phases[name], is_first_of_name);
    add(expected_.paths[here.path], is_first_of_path);
    if (!here.subject.empty())
      add(expected_.subjects[pair], is_first_of_pair);
    return total;
  }

  void run_on_new_thread(const position& under, int depth) {
    std::thread{[&, from = pt::current_context(), seed = random_()] {
      start_later_than_other_threads();
      const pt::adopted_context here{from};
      random_program{expected_, static_cast<unsigned>(seed)}.run_children(under, depth);
    }}.join();
  }

  /// As a pool does when a waiting thread takes some other task.
  std::int64_t run_in_earlier_context(int depth) {
    const auto [context, where] = earlier_;
    const pt::adopted_context here{context};
    return run_children(where, depth);
  }

  model& expected_;
  std::mt19937 random_;
  std::int64_t now_ = 0;
  std::map<std::string, int> open_;
  std::pair<pt::context, position> earlier_;
};

std::string describe(const table& rows) {
  std::string text;
  for (const auto& [key, row] : rows)
    text += key + ' ' + std::to_string(row.count) + ' ' + std::to_string(row.total_ns) + ' ' +
            std::to_string(row.self_ns) + '\n';
  return text;
}

void add_paths(table& paths, const std::string& above, const std::vector<pt::tree_node>& nodes) {
  for (const pt::tree_node& node : nodes) {
    const std::string path = above + '/' + std::string{node.name};
    paths[path] = {node.count, node.total_ns, node.self_ns};
    add_paths(paths, path, node.children);
  }
}

void run_programs(model& expected, unsigned seed) {
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (unsigned i = 0; i < 3; ++i) {
    threads.emplace_back([&expected, i, seed] {
      start_later_than_other_threads();
      random_program program{expected, seed * 3 + i};
      for (int round = 0; round < 8; ++round)
        program.run_children({}, 5);
    });
  }
  for (std::thread& each : threads)
    each.join();
}

std::string counts_only(table rows) {
  for (auto& [key, row] : rows)
    row.total_ns = row.self_ns = 0;
  return describe(rows);
}

} // namespace

TEST_CASE("random phase trees give the totals of a naive model") {
  const unsigned seed = GENERATE(1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U);
  CAPTURE(seed);
  const test::temporary_folder folder;
  model expected;
  const pt::profile all = test::record(test::recording_to(folder), [&] { run_programs(expected, seed); });

  table phases, subjects, paths;
  for (const pt::phase_row& row : all.phases)
    phases[std::string{row.name}] = {row.count, row.total_ns, row.self_ns};
  for (const pt::subject_row& row : all.subjects)
    subjects[std::string{row.phase} + ' ' + std::string{row.subject}] = {row.count, row.total_ns,
                                                                         row.self_ns};
  add_paths(paths, "", all.tree);
  CHECK(expected.calls > 200);
  CHECK(describe(phases) == describe(expected.phases));
  CHECK(describe(subjects) == describe(expected.subjects));
  CHECK(describe(paths) == describe(expected.paths));
  CHECK(test::sum_of_self_times(all) == all.thread_ns);
  CHECK(test::timeline_of(all).phases.size() == expected.calls);
  CHECK(all.dropped.empty());
}

// The bus takes its short way only with the real clock.
TEST_CASE("with the real clock, random phase trees give the model's counts") {
  const unsigned seed = GENERATE(11U, 12U, 13U, 14U);
  CAPTURE(seed);
  const test::temporary_folder folder;
  model expected;
  pt::session session{test::recording_to(folder)};
  run_programs(expected, seed);
  session.finalize();
  const pt::profile all = test::read(folder.path());
  table paths;
  add_paths(paths, "", all.tree);
  CHECK(counts_only(paths) == counts_only(expected.paths));
  CHECK(test::sum_of_self_times(all) == all.thread_ns);
  CHECK(test::timeline_of(all).phases.size() == expected.calls);
  CHECK(all.warnings.empty());
}

// The recorder guesses a subject from the order so far, so each order must be broken at any point.
TEST_CASE("passes that go through functions in turn, or nearly so, are counted under the right ones") {
  const unsigned seed = GENERATE(1U, 2U, 3U, 4U);
  CAPTURE(seed);
  std::mt19937 random{seed};
  std::map<std::string, std::uint64_t> expected, counted;
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [&] {
    for (std::size_t round = 0; round < 30; ++round) {
      const std::string pass = "pass " + std::to_string(random() % 3);
      for (std::size_t next = 0; next < 50 + round; next += random() % 8 == 0 ? random() % 3 : 1) {
        const std::string function = "function " + std::to_string(random() % 16 == 0 ? random() % 99 : next);
        const pt::phase outer{pass, function};
        ++expected[pass + function];
        if (random() % 4 == 0) {
          const pt::phase inner{"verify"};
          ++expected["verify" + function];
        }
      }
    }
  });
  for (const pt::subject_row& row : all.subjects)
    counted[std::string{row.phase} + std::string{row.subject}] += row.count;
  CHECK(counted == expected);
  CHECK(all.dropped.empty());
}
