#include "support/catch.hpp"
#include "support/system.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/scoped_listeners.hpp>

#include <atomic>
#include <future>
#include <memory>
#include <random>
#include <thread>

namespace pt = phasetrace;

namespace {
auto appending(std::string& log, char mark) {
  return [&log, mark](const pt::event&) { log += mark; };
}
} // namespace

TEST_CASE("listeners run in order of subscription, once per subscription") {
  std::string log;
  const auto a = appending(log, 'a');
  pt::subscription first = pt::on_event(a), second = pt::on_event(appending(log, 'b')),
                   third = pt::on_event(a);
  pt::record_event("event");
  first.reset();
  pt::record_event("event");
  second = std::move(third);
  pt::record_event("event");
  CHECK(log == "aba"
               "ba"
               "a");
}

TEST_CASE("a prefix filters by name") {
  std::string log;
  const auto listener = pt::on_event(appending(log, 'x'), std::string{"cache/"});
  for (const char* name : {"cache/hit", "cache", "", "no/cache/", "cache/"})
    pt::record_event(name);
  CHECK(log == "xx");
}

TEST_CASE("the bus says who listens to what") {
  CHECK_FALSE(pt::is_listening());
  pt::listener_options options{"ir/"};
  options.label = "sizes";
  pt::subscription scalars = pt::on_scalar([](const pt::scalar_event&) {}, options);
  CHECK(pt::is_listening(pt::listener_kind::scalar));
  CHECK_FALSE(pt::is_listening(pt::listener_kind::event));
  const std::vector<pt::listener_info> listed = pt::listeners(pt::listener_kind::scalar);
  REQUIRE(listed.size() == 1);
  CHECK(listed[0].id == scalars.id());
  CHECK(listed[0].label + listed[0].prefix == "sizesir/");
  CHECK(pt::listeners(pt::listener_kind::event).empty());
  scalars.reset();
  CHECK_FALSE(pt::is_listening());
}

TEST_CASE("clear_listeners removes callbacks of every kind, and leaves listener objects") {
  std::string log;
  const pt::event_capture seen;
  pt::on_event(appending(log, 'e')).detach();
  pt::on_duration(appending(log, 'd')).detach();
  pt::on_time_span(appending(log, 't')).detach();
  pt::on_phase_begin(appending(log, 'p')).detach();
  const pt::subscription held = pt::on_scalar(appending(log, 's'));
  const auto record_all = [] {
    pt::record_event("x");
    pt::record_scalar("x", 1);
    PHASETRACE_PHASE("x");
  };
  record_all();
  pt::clear_listeners();
  record_all();
  CHECK(log == "espdt");
  CHECK(seen.count("x") == 6);
}

TEST_CASE("thousands of listeners all hear an event") {
  int heard = 0;
  for (int i = 0; i < 2000; ++i)
    pt::on_event([&heard](const pt::event&) { ++heard; }).detach();
  pt::record_event("event");
  pt::clear_listeners();
  CHECK(heard == 2000);
}

TEST_CASE("a listener may change subscriptions from inside its callback") {
  std::string log;
  pt::subscription self, victim, newcomer;
  const auto state = std::make_shared<char>('a');
  self = pt::on_event([&, state](const pt::event&) {
    self.reset();
    victim.reset();
    newcomer = pt::on_event(appending(log, 'n'));
    log += *state; // Still alive.
  });
  victim = pt::on_event(appending(log, 'v'));
  const auto bystander = pt::on_event(appending(log, 'b'));
  pt::record_event("event");
  pt::record_event("event");
  CHECK(log == "ab"
               "bn");
  newcomer.reset();
  CHECK(state.use_count() == 1);
}

TEST_CASE("an object that unsubscribes at a phase's end is not given that phase again as a duration") {
  struct leaver {
    void on_phase_end(const pt::event& /*ended*/) { own.reset(); }
    void on_duration(const pt::event& /*sent*/) { ++durations; }
    pt::subscription own;
    int durations = 0;
  } leaving, staying;
  leaving.own = pt::subscribe(&leaving);
  const pt::subscription kept = pt::subscribe(&staying);
  { PHASETRACE_PHASE("phase"); }
  CHECK(leaving.durations == 0);
  CHECK(staying.durations == 1);
}

TEST_CASE("recording from a callback nests to the limit, and is then dropped and counted") {
  const bool alone = GENERATE(true, false);
  const std::uint64_t before = pt::drop_count(pt::drop_reason::nested_too_deep);
  std::string log;
  const auto echo = pt::on_event([&](const pt::event&) {
    log += 'e';
    pt::record_event("echo");
  });
  const auto other = alone ? pt::subscription{} : pt::on_event(appending(log, 'o'));
  pt::record_event("echo");
  CHECK(log == std::string(pt::limits::nesting, 'e') + std::string(alone ? 0 : pt::limits::nesting, 'o'));
  CHECK(pt::drop_count(pt::drop_reason::nested_too_deep) - before == 1);
}

TEST_CASE("a listener that throws is counted, reported once, and stops nobody") {
  std::string log;
  const std::uint64_t before = pt::drop_count(pt::drop_reason::listener_threw);
  const auto thrower = pt::on_event([](const pt::event&) { throw std::runtime_error{"broken\nsink"}; });
  const auto after = pt::on_event(appending(log, 'x'));
  const std::string warnings = test::stderr_of([] {
    for (int i = 0; i < 3; ++i)
      pt::record_event("event");
  });
  CHECK(log == "xxx");
  CHECK(pt::drop_count(pt::drop_reason::listener_threw) - before == 3);
  CHECK_CONTAINS(warnings, "broken\\nsink");
  CHECK(test::occurrences(warnings, "\n") == 1);
}

TEST_CASE("unsubscribing waits for that listener's running calls, and for no other's") {
  const bool alone = GENERATE(true, false);
  std::promise<void> entered, released;
  std::atomic<bool> has_returned{false};
  pt::subscription idle =
      alone ? pt::on_scalar([](const pt::event&) {}) : pt::on_event([](const pt::event&) {});
  pt::subscription busy = pt::on_event([&](const pt::event&) {
    entered.set_value();
    released.get_future().wait();
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    has_returned = true;
  });
  std::thread sender{[] { pt::record_event("event"); }};
  entered.get_future().wait();
  idle.reset();
  released.set_value();
  busy.reset();
  CHECK(has_returned);
  sender.join();
}

TEST_CASE(
    "while subscriptions come and go, a steady listener misses nothing and a removed one is not called") {
  const bool has_steady = GENERATE(true, false);
  std::atomic<std::uint64_t> sent{0}, heard{0}, late{0};
  std::atomic<bool> stop{false};
  const auto steady = has_steady ? pt::on_event([&](const pt::event&) { ++heard; }) : pt::subscription{};
  const auto send = [&] {
    for (; !stop; ++sent) {
      PHASETRACE_PHASE("phase");
      pt::record_event("event");
    }
  };
  std::thread first{send}, second{send};
  struct checker {
    void on_event(const pt::event& /*sent*/) const { *late += *is_removed ? 1 : 0; }
    void on_phase_begin(const pt::event& sent) const { on_event(sent); }
    void on_phase_end(const pt::event& sent) const { on_event(sent); }
    std::atomic<std::uint64_t>* late;
    std::shared_ptr<bool> is_removed;
  };
  std::mt19937 random{7};
  for (int round = 0; round < 200; ++round) {
    const auto is_removed = std::make_shared<bool>(false);
    pt::subscription passing = pt::subscribe(checker{&late, is_removed});
    std::this_thread::sleep_for(std::chrono::microseconds{random() % 50});
    passing.reset();
    *is_removed = true; // Not atomic: ThreadSanitizer checks that every call came before.
    REQUIRE(is_removed.use_count() == 1);
  }
  stop = true;
  first.join();
  second.join();
  CHECK(heard == (has_steady ? sent.load() : 0));
  CHECK(late == 0);
}
