#include "support/catch.hpp"

#include <phasetrace/events.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/scoped_listeners.hpp>

#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <thread>

namespace pt = phasetrace;
using namespace std::chrono_literals;
using value = pt::captured_event::value_copy;

TEST_CASE("attributes keep their types and their order") {
  const pt::event_capture seen;
  const std::array<char, 2> letters{'a', 'b'};
  const char* no_text = nullptr;
  pt::record_event("cache/hit", {{"z", std::string{"text"}},
                                 {"y", 512U},
                                 {"x", 0.5F},
                                 {"w", true},
                                 {"v", letters},
                                 {"u", no_text},
                                 {"t", std::int8_t{-3}},
                                 {"s", UINT64_MAX},
                                 {"r", INT64_MIN}});
  const std::vector<std::pair<std::string, value>> expected{{"z", std::string{"text"}},
                                                            {"y", std::int64_t{512}},
                                                            {"x", 0.5},
                                                            {"w", true},
                                                            {"v", std::string{"ab"}},
                                                            {"u", std::string{}},
                                                            {"t", std::int64_t{-3}},
                                                            {"s", 0x1p64},
                                                            {"r", INT64_MIN}};
  REQUIRE(seen.events().size() == 1);
  CHECK((seen.events()[0].attributes == expected));
}

TEST_CASE("durations are seconds or chrono durations") {
  std::vector<std::int64_t> times;
  const auto listener =
      pt::on_duration([&](const pt::duration_event& sent) { times.push_back(sent.duration_ns); });
  pt::record_duration("link", 0.25);
  pt::record_duration("link", 2);
  pt::record_duration("link", 3ms, {{"cached", false}});
  pt::record_duration("link", 1.5h);
  pt::record_duration("link", 9'007'199'254'740'993ns);
  CHECK(times == std::vector<std::int64_t>{250'000'000, 2'000'000'000, 3'000'000, 5'400'000'000'000,
                                           9'007'199'254'740'993});
}

TEST_CASE("time spans are given in nanoseconds since the epoch, whatever the clock") {
  pt::time_span_event last;
  const auto listener = pt::on_time_span([&](const pt::time_span_event& sent) { last = sent; });
  pt::record_time_span("queued", 10, 12.5);
  CHECK(last.start_ns == 10'000'000'000);
  CHECK(last.seconds() == 2.5);

  const auto wall = std::chrono::system_clock::now();
  pt::record_time_span("queued", wall, wall + 1s);
  CHECK(last.start_ns == std::chrono::nanoseconds{wall.time_since_epoch()}.count());

  const std::int64_t wall_ns = last.start_ns;
  const auto steady = std::chrono::steady_clock::now();
  pt::record_time_span("queued", steady, steady + 7ms);
  CHECK(last.end_ns - last.start_ns == 7'000'000);
  CHECK(std::abs(last.start_ns - wall_ns) < 3600e9); // The steady clock's own epoch is decades away.
}

TEST_CASE("negative, reversed and non-finite times are dropped and counted") {
  const pt::event_capture seen;
  const std::uint64_t before = pt::drop_count(pt::drop_reason::invalid_time);
  pt::record_duration("bad", -1e-9);
  pt::record_duration("bad", std::nan(""));
  pt::record_duration("bad", std::numeric_limits<double>::infinity());
  pt::record_duration("bad", std::chrono::hours::max());
  pt::record_time_span("bad", 2, 1);
  pt::record_time_span("bad", -2, 1);
  CHECK(seen.events().empty());
  CHECK(pt::drop_count(pt::drop_reason::invalid_time) - before == 6);
}

TEST_CASE("a scalar stays an exact integer") {
  const pt::event_capture seen;
  pt::record_scalar("nodes", 9'007'199'254'740'993);
  pt::record_scalar("ratio", 0.25);
  CHECK(seen.events().at(0).value.as_integer() == 9'007'199'254'740'993);
  CHECK_FALSE(seen.events().at(1).value.is_integer());
  CHECK(seen.events().at(1).value.as_double() == 0.25);
}

TEST_CASE("delivery is on the caller's thread") {
  std::thread::id heard_on, sent_on;
  const auto listener = pt::on_event([&](const pt::event&) { heard_on = std::this_thread::get_id(); });
  std::thread{[&] {
    sent_on = std::this_thread::get_id();
    pt::record_event("event");
  }}.join();
  CHECK(heard_on == sent_on);
}

TEST_CASE("event_capture shows that an input compiles exactly once") {
  pt::event_capture seen{"compile"};
  { PHASETRACE_PHASE("compile", "a.c"); }
  pt::record_event("compile/cached");
  pt::record_event("link");
  CHECK(seen.count("compile") == 1);
  CHECK(seen.events().at(0).subject == "a.c");
  CHECK(seen.events().size() == 2);
  seen.clear();
  CHECK(seen.events().empty());
}
