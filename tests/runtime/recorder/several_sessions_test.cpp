// Sessions side by side, and the functions that act on them all.
#include "fixture.hpp"

#include <atomic>
#include <memory>
#include <random>
#include <thread>

using test::count_of, test::timed;

TEST_CASE("sessions have their own name, place and data mode") {
  const test::temporary_folder first_folder, second_folder;
  pt::session_options first = test::recording_to(first_folder), second = test::recording_to(second_folder);
  first.name = "first";
  second.name = "second";
  second.data = pt::data_mode::tree;
  const pt::session with_timeline{first}, without{second};
  timed("work", 1);
  pt::finalize_sessions();
  const pt::profile a = test::read(first_folder.path()), b = test::read(second_folder.path());
  CHECK(a.processes.at(0).session_name + b.processes.at(0).session_name == "firstsecond");
  CHECK(test::shape(a.tree) + test::shape(b.tree) == "work*1work*1");
  CHECK(test::timeline_of(a).phases.size() == 1);
  CHECK(test::timeline_of(b).phases.empty());
  CHECK(
      (a.processes[0].state == pt::process_state::finished && b.processes[0].state == a.processes[0].state));
}

TEST_CASE("any order of calls, for one session or for all, records the phases that began while active") {
  struct expected_session {
    std::unique_ptr<pt::session> real = std::make_unique<pt::session>();
    bool is_active = true, is_finalized = false;
    std::uint64_t count = 0;
  };
  std::mt19937 random{GENERATE(1U, 2U, 3U)};
  expected_session sessions[3];
  std::vector<pt::movable_phase> open;
  for (int step = 0; step < 400; ++step) {
    expected_session& one = sessions[random() % 3];
    const bool is_for_all = random() % 3 == 0;
    const auto expect = [&](bool expected_session::*state, bool value) {
      for (expected_session& each : sessions)
        each.*state = is_for_all || &each == &one ? value : each.*state;
    };
    const auto action = random() % 20;
    if (action < 4) {
      is_for_all ? pt::activate_sessions() : one.real->activate();
      expect(&expected_session::is_active, true);
    } else if (action < 7) {
      is_for_all ? pt::deactivate_sessions() : one.real->deactivate();
      expect(&expected_session::is_active, false);
    } else if (action < 8) {
      is_for_all ? pt::finalize_sessions() : one.real->finalize();
      expect(&expected_session::is_finalized, true);
    } else if (action < 10) {
      one = {};
    } else if (action < 15) {
      open.push_back(pt::begin_phase("work"));
      for (expected_session& each : sessions)
        each.count += each.is_active && !each.is_finalized ? 1 : 0;
    } else if (!open.empty()) {
      open.pop_back();
    }
    REQUIRE(one.real->is_active() == (one.is_active && !one.is_finalized));
    REQUIRE(count_of(one.real->snapshot(), "work") == one.count);
  }
  while (!open.empty())
    open.pop_back();
}

TEST_CASE("all sessions may be finalized from a listener, while other threads make and destroy their own") {
  std::atomic<bool> is_done{false};
  std::thread maker{[&is_done] {
    while (!is_done) {
      const pt::session passing;
      PHASETRACE_PHASE("busy");
    }
  }};
  const auto finalizer = pt::on_event([](const pt::event&) { pt::finalize_sessions(); }, "stop");
  for (int i = 0; i < 100; ++i) {
    const pt::session own;
    pt::deactivate_sessions();
    pt::activate_sessions();
    i % 2 == 0 ? pt::record_event("stop") : pt::finalize_sessions();
    CHECK_FALSE(own.is_active());
  }
  is_done = true;
  maker.join();
}

TEST_CASE("a session that cannot write says so, and the others go on") {
  const test::temporary_folder folder;
  test::write_file(folder / "file", "");
  pt::session_options options;
  options.directory = folder / "file/prof";
  const pt::session sound;
  std::optional<pt::session> broken;
  CHECK_CONTAINS(test::stderr_of([&] { broken.emplace(options); }), "file/prof: Not a directory");
  pt::activate_sessions();
  timed("work", 1);
  pt::finalize_sessions();
  CHECK_CONTAINS(broken->health().error(), "Not a directory");
  CHECK(broken->snapshot(pt::snapshot_range::since_last).processes.empty());
  CHECK(count_of(sound.snapshot(), "work") == 1);
}
