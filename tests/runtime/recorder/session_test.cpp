#include "fixture.hpp"
#include "support/symbol.hpp"

#include <chrono>
#include <cmath>
#include <filesystem>
#include <thread>

using test::fake_clock, test::named, test::timed;

TEST_CASE("a recording says which process made it, and only its owner can read it") {
  const test::temporary_folder folder;
  pt::session_options options = test::recording_to(folder);
  options.directory += "/not/there/yet";
  options.name = "../job";
  options.run_id = "run-7";
  const std::int64_t before_ns = pt::detail::os::wall_ns();
  const pt::profile all = test::record(options, [] {});
  const pt::process_info& process = all.processes.at(0);
  CHECK(process.pid == static_cast<std::uint32_t>(getpid()));
  CHECK_CONTAINS(process.command.at(0), "test-recording");
  CHECK(process.run_id == "run-7");
  CHECK(process.start_ns >= before_ns);
  CHECK(process.start_ns <= pt::detail::os::wall_ns());
  CHECK(process.state == pt::process_state::finished);
  CHECK(test::files_in(options.directory) == std::vector{process.path});
#ifdef _WIN32
  CHECK(process.host == std::getenv("COMPUTERNAME"));
#else
  CHECK(process.host + '\n' == test::run({"uname", "-n"}).out);
  CHECK(std::filesystem::status(process.path).permissions() == std::filesystem::perms{0600});
#endif
  CHECK(std::filesystem::file_size(process.path) <= 32 * std::size_t{1024});
}

TEST_CASE("a session records exactly the phases that begin while it is active") {
  std::optional<pt::session> session;
  const auto tracking = pt::on_phase_begin([](const pt::event&) {});
  {
    PHASETRACE_PHASE("before", "a.c");
    session.emplace();
    PHASETRACE_PHASE("kept");
    session->deactivate();
    pt::record_event("ignored");
    PHASETRACE_PHASE("paused");
    session->activate();
    { PHASETRACE_PHASE("resumed"); }
    session->deactivate();
  }
  session->finalize();
  session->activate();
  { PHASETRACE_PHASE("after"); }
  const pt::profile all = session->snapshot();
  CHECK(test::shape(all.tree) == "kept*1(resumed*1)");
  CHECK(test::subject(all, "kept", "a.c").incomplete == 0);
  CHECK(all.events.empty());
  CHECK_FALSE(session->is_active());
}

TEST_CASE("a recording is valid while it is being written") {
  const test::temporary_folder folder;
  const pt::session session{test::recording_to(folder)};
  pt::clear_listeners();
  PHASETRACE_PHASE("compile", "a.c");
  { PHASETRACE_PHASE("parse"); }
  for (const pt::profile& all : {test::read(session.path()), session.snapshot()}) {
    CHECK(all.processes.at(0).state == pt::process_state::running);
    CHECK(test::open_phases(all.processes[0]) == "compile:a.c");
    CHECK(test::shape(all.tree) == "compile*1(parse*1)");
    CHECK(named(all.phases, "compile").incomplete == 1);
    CHECK(all.warnings.empty());
  }
}

TEST_CASE("snapshots and reads are whole while other threads record") {
  const test::temporary_folder folder;
  const pt::session session{test::recording_to(folder)};
  std::atomic<bool> is_done{false};
  std::thread worker{[&] {
    for (int i = 0; i < 20'000; ++i)
      const pt::phase guard{"work", std::to_string(i % 3000)};
    is_done = true;
  }};
  for (std::uint64_t earlier = 0; earlier < 20'000;) {
    const bool was_done = is_done;
    const pt::profile all = earlier % 2 == 0 ? session.snapshot() : test::read(session.path());
    CHECK(all.warnings.empty());
    CHECK(test::count_of(all, "work") >= (was_done ? 20'000 : earlier));
    earlier = was_done ? 20'000 : test::count_of(all, "work");
  }
  worker.join();
}

TEST_CASE("totals are exact in both data modes, and only the timeline is thinned") {
  const test::temporary_folder folder;
  pt::session_options options = test::recording_to(folder);
  options.data = GENERATE(pt::data_mode::timeline, pt::data_mode::tree);
  options.granularity = std::chrono::nanoseconds{100};
  const pt::profile all = test::record(options, [] {
    timed("pass", 99, {test::symbol("_Z3fooi", "foo(int)"), 10});
    timed("pass", 100, {test::symbol("_Z3fooi", "foo(int)"), 30});
    pt::record_event("hit");
    pt::record_event("hit", {{"key", "k"}});
    pt::record_duration("link", 0.25);
    pt::record_duration("link", -1);
    pt::record_time_span("queued", 5, 7);
    for (const pt::number value : {pt::number{3}, pt::number{-2}, pt::number{0.5}, pt::number{std::nan("")}})
      pt::record_scalar("mixed", value);
    pt::record_scalar("large", 9'007'199'254'740'993);
    pt::record_note("a note");
    pt::record_note("a note");
  });
  const pt::subject_row& pass = test::subject(all, "pass", "foo(int)");
  CHECK(std::tuple{pass.count, pass.total_ns, pass.size_sum} == std::tuple{2U, 199, 40});
  CHECK(all.events.size() == 1);
  CHECK(named(all.events, "hit").count == 2);
  CHECK(all.durations.size() == 1);
  CHECK(named(all.durations, "link").sum.as_integer() == 250'000'000);
  CHECK(named(all.time_spans, "queued").sum.as_integer() == 2'000'000'000);
  const pt::series_row& mixed = named(all.scalars, "mixed");
  CHECK(std::tuple{mixed.count, mixed.sum.as_double(), mixed.min.as_integer(), mixed.max.as_integer()} ==
        std::tuple{4U, 1.5, -2, 3});
  CHECK(named(all.scalars, "large").max.as_integer() == 9'007'199'254'740'993);
  CHECK(all.notes == std::vector<std::string>{"a note"});
  CHECK(all.dropped == decltype(all.dropped){{"invalid_time", 1}, {"non_finite_value", 1}});

  const bool has_timeline = options.data == pt::data_mode::timeline;
  CHECK(test::timeline_of(all).phases.size() == (has_timeline ? 1 : 0));
  CHECK(test::timeline_of(all).messages == (has_timeline ? 9 : 0));
  CHECK(all.processes[0].thinned == (has_timeline ? 1 : 0));
}

TEST_CASE("summed metrics reach the parents, and own metrics and properties do not") {
  const pt::session session;
  {
    PHASETRACE_PHASE("outer");
    for (const char* mode : {"slow", "fast"}) {
      pt::phase inner{"inner", mode};
      inner.add("inlined", 2);
      inner.add_own("cost", mode[0] == 's' ? pt::number{1} : pt::number{0.5});
      inner.set("mode", mode);
    }
  }
  const pt::profile all = session.snapshot();
  const pt::tree_node& outer = all.tree.at(0);
  CHECK(outer.metrics.size() == 1);
  CHECK(named(outer.metrics, "inlined").value.as_integer() == 4);
  CHECK(named(outer.children.at(0).metrics, "cost").value.as_double() == 1.5);
  CHECK(named(outer.children.at(0).metrics, "mode").value.as_text() == "fast");
}

TEST_CASE("past its cap the timeline stops, keeps the long phases, and the totals go on") {
  const test::temporary_folder folder;
  pt::session_options options = test::recording_to(folder);
  options.max_timeline_bytes = 1'200'000;
  const pt::profile all = test::record(options, [] {
    fake_clock::pass(1);
    PHASETRACE_PHASE("compile");
    for (int i = 0; i < 400'000; ++i)
      timed("step", 100);
  });
  const test::timeline kept = test::timeline_of(all);
  CHECK(named(all.phases, "step").total_ns == 40'000'000);
  CHECK(kept.phases.size() + all.dropped.at("timeline_limit") == 400'001);
  CHECK(kept.phases.back().name == "compile");
  CHECK(std::filesystem::file_size(all.processes[0].path) < 1'250'000);
  CHECK_CONTAINS(test::text_report(all), "timeline entries past the size limit");
}

TEST_CASE("past the limit on totals, time goes to (other)") {
  const test::temporary_folder folder;
  pt::session_options options = test::recording_to(folder);
  options.data = pt::data_mode::tree;
  options.max_totals_bytes = 1'000'000;
  const pt::profile all = test::record(options, [] {
    for (int i = 0; i < 30'000; ++i)
      timed("pass", 10, "function" + std::to_string(i));
    for (int i = 0; i < 40'000; ++i) {
      fake_clock::pass(1);
      const pt::phase outer{"outer" + std::to_string(i / 200)};
      timed("inner" + std::to_string(i % 200), 7);
      fake_clock::pass(2);
    }
  });
  CHECK(named(all.phases, "pass").count == 30'000);
  CHECK(test::subject(all, "pass", "(other)").count == all.dropped.at("subject_limit"));
  CHECK(named(all.phases, "(other)").count > 10'000);
  CHECK(all.thread_ns == 700'000);
  CHECK(std::filesystem::file_size(all.processes[0].path) < 2'200'000);
}

TEST_CASE("phases that an earlier listener runs do not break the sums") {
  const test::temporary_folder folder;
  const auto run_phase = [](const pt::event&) { timed("listener", 50); };
  const auto at_begin = pt::on_phase_begin(run_phase, "work"), at_end = pt::on_phase_end(run_phase, "work");
  const pt::profile all = test::record(test::recording_to(folder), [] { timed("work", 10); });
  CHECK(test::count_of(all, "listener") == 2);
  CHECK(all.thread_ns <= all.processes[0].duration_ns + 1);
  CHECK(named(all.phases, "work").self_ns >= 10);
}

TEST_CASE("a phase that an earlier listener leaves open does not stay open in the recording") {
  pt::movable_phase extra;
  const auto opener =
      pt::on_phase_begin([&extra](const pt::event&) { extra = pt::begin_phase("extra"); }, "work");
  const pt::session session;
  {
    PHASETRACE_PHASE("work");
    extra.end();
  }
  { PHASETRACE_PHASE("later"); }
  CHECK(test::shape(session.snapshot().tree) == "extra*1(work*1) later*1");
  CHECK(session.snapshot().dropped.at("lost_end") == 1);
}

TEST_CASE("the real clock's durations lie between the steady clock's readings inside and outside") {
  const pt::session session;
  const std::int64_t outer_start = pt::detail::os::steady_ns();
  std::int64_t inner = 0;
  {
    PHASETRACE_PHASE("sleep");
    inner = -pt::detail::os::steady_ns();
    std::this_thread::sleep_for(std::chrono::milliseconds{30});
    inner += pt::detail::os::steady_ns();
  }
  const std::int64_t outer = pt::detail::os::steady_ns() - outer_start;
  CHECK(session.snapshot().thread_ns >= inner - inner / 1000);
  CHECK(session.snapshot().thread_ns <= outer + outer / 1000);
}

#ifndef _WIN32 // Wine makes no symbolic links, and keeps the name of a file that is mapped.
TEST_CASE("a recording that is swapped for a link is not written through it") {
  const test::temporary_folder folder;
  const pt::session session{test::recording_to(folder)};
  test::write_file(folder / "victim", "precious");
  std::filesystem::remove(session.path());
  if (GENERATE(true, false))
    std::filesystem::create_symlink(folder / "victim", session.path());
  else
    std::filesystem::create_hard_link(folder / "victim", session.path());
  const std::string warnings = test::stderr_of([] {
    for (int i = 0; i < 10; ++i)
      timed("phase", 1);
  });
  CHECK(test::read_file(folder / "victim") == "precious");
  CHECK(test::occurrences(warnings, "warning") == 1);
  CHECK_CONTAINS(session.health().error(), "cannot extend");
  CHECK(session.snapshot().dropped.at("write_failed") == 10);
}

TEST_CASE("a recording is never created through a planted link") {
  const test::temporary_folder folder;
  test::write_file(folder / "victim", "precious");
  std::filesystem::create_symlink(folder / "victim", folder / GENERATE("x.phasetrace", "x.phasetrace.new"));
  auto* store = pt::detail::create_in_pages<pt::detail::chunk_store>();
  CHECK(store->open({folder / "x.phasetrace"}, {}, "") == EEXIST);
  pt::detail::destroy_in_pages(store);
  CHECK(test::read_file(folder / "victim") == "precious");
}
#endif
