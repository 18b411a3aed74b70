// The profiled phase and the profiler, with a back end that writes down what it is asked.
#include "support/catch.hpp"
#include "support/profiles.hpp"
#include "support/system.hpp"

#include <phasetrace/profiler.hpp>

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/ostream_sink.h>

#include <csetjmp>
#include <mutex>
#include <random>
#include <regex>
#include <sstream>
#include <thread>

namespace pt = phasetrace;

namespace {

struct noting_backend : pt::profiler_backend {
  pt::status available(const pt::profiler_setup& given) override {
    setup = given;
    return answer("available");
  }
  pt::status start(const pt::capture& begun) override { return note("start", begun); }
  pt::status stop(const pt::capture& ended) override { return note("stop", ended); }
  std::string result() override { return "viewer --open it"; }

  pt::status note(const std::string& step, const pt::capture& about) {
    pt::profile_phase("the back end's own", [] { errno = EIO; });
    const std::lock_guard guard{lock};
    calls += step + ' ' + about.phase + (about.subject.empty() ? "" : '@' + about.subject) + ';';
    return answer(step);
  }

  pt::status answer(const std::string& step) const {
    if (step == throws_at)
      throw std::runtime_error{"thrown at " + step};
    return step == fails_at ? pt::status{pt::failure{"refused at " + step}} : pt::status{};
  }

  std::mutex lock;
  std::string calls, fails_at, throws_at;
  pt::profiler_setup setup;
};

struct profiling {
  std::ostringstream log;
  std::shared_ptr<noting_backend> backend = std::make_shared<noting_backend>();
  pt::profiler_options options;

  profiling() {
    options.backend = backend;
    options.logger =
        std::make_shared<spdlog::logger>("test", std::make_shared<spdlog::sinks::ostream_sink_mt>(log));
    options.logger->set_level(spdlog::level::debug);
    options.logger->set_formatter(
        std::make_unique<spdlog::pattern_formatter>("%l: %v", spdlog::pattern_time_type::local, "\n"));
  }
  ~profiling() { pt::reset_profiler(); }
  profiling(const profiling&) = delete;
  profiling& operator=(const profiling&) = delete;

  static std::string counts() {
    const pt::capture_counts now = pt::profiler_stats();
    return std::to_string(now.succeeded) + " succeeded, " + std::to_string(now.failed) + " failed, " +
           std::to_string(now.ignored) + " ignored, " + std::to_string(now.filtered) + " filtered";
  }
};

void nothing() {}

} // namespace

TEST_CASE_METHOD(profiling, "with the profiler off, a profiled phase is a plain one") {
  std::string heard;
  const pt::subscription listener = pt::on_phase_end([&](const pt::finished_phase& phase) {
    heard += std::string{phase.name} + '@' + std::string{phase.subject} + std::to_string(phase.size) + ';';
  });
  {
    const pt::profiled_phase outer{"codegen", pt::subject{"f", 3}};
    const pt::profiled_phase lazy{"select", [] { return std::string{"g"}; }};
    const pt::profiled_phase bare{"emit"};
  }
  CHECK(heard == "emit@g-1;select@g-1;codegen@f3;");
  CHECK_FALSE(pt::is_profiler_enabled());
  CHECK(counts() == "0 succeeded, 0 failed, 0 ignored, 0 filtered");
}

TEST_CASE_METHOD(profiling, "only a thread's outermost guard opens a capture") {
  std::string scalars;
  const pt::subscription listener = pt::on_scalar([&](const pt::scalar_event& sent) {
    scalars += std::string{sent.name} + '=' + std::to_string(sent.value.as_integer()) + ' ';
  });
  REQUIRE(pt::enable_profiler(options));
  REQUIRE(pt::enable_profiler({})); // Changes nothing.
  errno = EDOM;
  {
    PHASETRACE_PHASE("compile", "a.c");
    const pt::profiled_phase outer{"codegen"};
    CHECK(pt::profile_phase(
              "inner\n", [](int a, int b) { return a + b; }, 1, 2) == 3);
    std::thread{[] { const pt::profiled_phase own{"task", "f"}; }}.join();
  }
  CHECK(errno == EDOM);
  pt::disable_profiler();
  pt::profile_phase("afterwards", nothing);

  CHECK(backend->calls == "start codegen@a.c;start task@f;stop task@f;stop codegen@a.c;");
  CHECK(counts() == "2 succeeded, 0 failed, 1 ignored, 0 filtered");
  CHECK(scalars ==
        "phasetrace/captures/ignored=1 phasetrace/captures/succeeded=1 phasetrace/captures/succeeded=2 ");
  const std::string& tag = backend->setup.tag;
  CHECK(log.str() ==
        "info: profiling as " + backend->setup.user + " with the tag " + tag +
            "; to open the result: viewer --open it\n"
            "debug: the profiled phase \"inner\\n\" is inside \"codegen\", and opens no capture\n"
            "info: captures with the tag " +
            tag + ": " + counts() + '\n');
  pt::reset_profiler();
  CHECK(counts() == "0 succeeded, 0 failed, 0 ignored, 0 filtered");
  const std::string first_tag = tag;
  REQUIRE(pt::enable_profiler(options));
  CHECK(backend->setup.tag != first_tag);
}

TEST_CASE_METHOD(profiling, "the work runs exactly once, whatever the back end does") {
  const std::string step = GENERATE("available", "start", "stop");
  (GENERATE(true, false) ? backend->fails_at : backend->throws_at) = step;
  CHECK(static_cast<bool>(pt::enable_profiler(options)) == (step != "available"));
  CHECK(static_cast<bool>(pt::enable_profiler(options)) == (step != "available"));
  int runs = 0;
  for (int i = 0; i < 3; ++i)
    pt::profile_phase("codegen", [&] { pt::profile_phase("inner", [&] { ++runs; }); });
  CHECK(runs == 3);
  CHECK(counts() == "0 succeeded, 3 failed, 3 ignored, 0 filtered");
  CHECK(test::occurrences(backend->calls, "stop") == (step == "stop" ? 3 : 0));
  CHECK(test::occurrences(log.str(), "warning: ") == 1);
  CHECK_CONTAINS(log.str(), " at " + step);
}

TEST_CASE_METHOD(profiling, "an exception, a longjmp or the end of the thread leaves the guard ready") {
  REQUIRE(pt::enable_profiler(options));
  CHECK_THROWS_AS(pt::profile_phase("throws", [] { throw std::length_error{"x"}; }), std::length_error);
  {
    PHASETRACE_PHASE("driver");
    static std::jmp_buf back;
    if (setjmp(back) == 0)
      pt::profile_phase("jumps", [] { std::longjmp(back, 1); });
  }
  std::thread{[] {
    alignas(pt::profiled_phase) char never_destroyed[sizeof(pt::profiled_phase)];
    new (never_destroyed) pt::profiled_phase{"left open"};
  }}.join();
  test::stderr_of([] { const pt::profiled_phase guard{"lazy", []() -> const char* { throw 1; }}; });
  CHECK(
      backend->calls ==
      "start throws;stop throws;start jumps;stop jumps;start left open;stop left open;start lazy;stop lazy;");
}

TEST_CASE_METHOD(profiling, "a guard for whose phase the bus has no room does not hold up the next") {
  REQUIRE(pt::enable_profiler(options));
  {
    std::vector<pt::movable_phase> open;
    for (std::size_t depth = 0; depth <= pt::limits::depth; ++depth)
      open.push_back(pt::begin_phase("deep"));
    pt::profile_phase("too deep", nothing);
    while (!open.empty())
      open.pop_back();
  }
  pt::profile_phase("next", nothing);
  CHECK(backend->calls == "start too deep;stop too deep;start next;stop next;");
}

TEST_CASE_METHOD(profiling, "disabling stops the captures that are open, and lets go of the back end") {
  REQUIRE(pt::enable_profiler(options));
  options.backend = nullptr;
  {
    const pt::profiled_phase guard{"codegen"};
    std::thread{pt::disable_profiler}.join();
    CHECK(backend->calls == "start codegen;stop codegen;");
    CHECK(backend.use_count() == 1);
  }
  CHECK(counts() == "1 succeeded, 0 failed, 0 ignored, 0 filtered");
}

TEST_CASE_METHOD(profiling, "threads may enable and disable it while others capture") {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([this, i] {
      for (int round = 0; round < 200; ++round) {
        const pt::profiled_phase guard{"codegen"};
        if (i < 2)
          round % 2 == 0 ? static_cast<void>(pt::enable_profiler(options)) : pt::disable_profiler();
        pt::profile_phase("inner", nothing);
      }
    });
  }
  for (std::thread& each : threads)
    each.join();
  pt::disable_profiler();
  CHECK(pt::profiler_stats().succeeded > 0);
  CHECK(test::occurrences(backend->calls, "start ") == pt::profiler_stats().succeeded);
  CHECK(test::occurrences(backend->calls, "stop ") == pt::profiler_stats().succeeded);
}

TEST_CASE_METHOD(profiling, "a guard that the filter leaves out lets an inner one capture") {
  options.filter = "code*@*.c, -*@test*";
  options.all_phases = GENERATE(false, true);
  REQUIRE(pt::enable_profiler(options));
  for (const char* file : {"a.c", "test.c", "a.h"}) {
    const pt::profiled_phase outer{"compile", file};
    pt::profile_phase("codegen", nothing);
    PHASETRACE_PHASE("code motion");
  }
  CHECK(backend->calls == std::string{"start codegen@a.c;stop codegen@a.c;"} +
                              (options.all_phases ? "start code motion@a.c;stop code motion@a.c;" : ""));
  CHECK(pt::profiler_stats().filtered == 5);
}

TEST_CASE("the filter agrees with regular expressions, on random rules") {
  std::mt19937 random{5};
  const auto word = [&random](const std::string& letters, std::size_t least) {
    std::string made(least + random() % 3, ' ');
    for (char& each : made)
      each = letters[random() % letters.size()];
    return made;
  };
  const auto matches = [](const std::string& pattern, const std::string& text) {
    return pattern.empty() ||
           std::regex_match(text, std::regex{std::regex_replace(pattern, std::regex{"\\*"}, ".*")});
  };
  for (int trial = 0; trial < 500; ++trial) {
    const std::string phase = word("ab", 1), subject = word("ab", 0);
    std::string rules;
    bool expected = true;
    for (std::size_t rule = 0, count = random() % 4; rule < count; ++rule) {
      const bool excludes = random() % 3 == 0;
      const std::string of_subject = word("ab*", 0), of_phase = word("ab*", of_subject.empty() ? 1 : 0);
      rules.append(excludes ? " -" : "")
          .append(of_phase)
          .append(of_subject.empty() ? "" : "@")
          .append(of_subject) += ',';
      expected = matches(of_phase, phase) && matches(of_subject, subject) ? !excludes
                 : rule == 0                                              ? excludes
                                                                          : expected;
    }
    CAPTURE(rules, phase, subject);
    REQUIRE(pt::detail::is_valid_filter(rules));
    REQUIRE(pt::detail::filter_chooses(rules, phase, subject) == expected);
  }
}

TEST_CASE_METHOD(profiling, "the fraction takes that share of the captures, and none inside those it skips") {
  options.fraction = GENERATE(0.0, 0.25);
  options.logger->set_level(spdlog::level::warn);
  REQUIRE(pt::enable_profiler(options));
  for (int i = 0; i < 8000; ++i)
    pt::profile_phase("codegen", [] { pt::profile_phase("inner", nothing); });
  const pt::capture_counts counted = pt::profiler_stats();
  CHECK(counted.succeeded + counted.filtered == 8000);
  CHECK(counted.ignored == 8000);
  CHECK(std::abs(static_cast<double>(counted.succeeded) - 8000 * options.fraction) <=
        1000 * options.fraction); // 6 sigma
  CHECK(log.str().empty());
}

TEST_CASE_METHOD(profiling, "a setting that is out of range is refused by name") {
  const std::string name =
      GENERATE("rate_hz", "period_cycles", "max_stack", "max_seconds", "fraction", "filter");
  options.rate_hz = name == "rate_hz" ? std::nan("") : 1;
  options.period_cycles = name == "period_cycles" ? 1 : 0;
  options.max_stack = name == "max_stack" ? 10'001 : 10'000;
  options.max_seconds = name == "max_seconds" ? 0 : 1;
  options.fraction = name == "fraction" ? 1.5 : 1;
  options.filter = name == "filter" ? "a,b@" : "";
  CHECK_CONTAINS(pt::enable_profiler(options).error(), "the profiler's " + name + " is not");
  CHECK_FALSE(pt::is_profiler_enabled());
}

TEST_CASE_METHOD(profiling, "a thread that enables it at the same time as another finds it on") {
  struct slow_backend : noting_backend {
    pt::status available(const pt::profiler_setup& /*setup*/) override {
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
      return {};
    }
  };
  options.backend = std::make_shared<slow_backend>();
  const auto enable_and_work = [this] {
    pt::enable_profiler(options);
    pt::profile_phase("codegen", nothing);
  };
  std::thread other{enable_and_work};
  enable_and_work();
  other.join();
  CHECK(pt::profiler_stats().succeeded == 2);
}

#ifndef _WIN32 // It has no sampler.
TEST_CASE_METHOD(profiling, "disabled from a listener, the built-in sampler closes its recording at once") {
  const test::temporary_folder folder;
  options.backend = nullptr;
  options.directory = folder.path();
  const pt::subscription first_only = pt::on_scalar([](const pt::scalar_event&) { pt::disable_profiler(); });
  for (const char* name : {"first", "second"}) {
    REQUIRE(pt::enable_profiler(options));
    pt::profile_phase(name, nothing);
    CHECK(test::read(folder.path()).processes.back().state == pt::process_state::finished);
    CHECK(test::count_of(test::read(folder.path()), name) == 1);
  }
}

TEST_CASE_METHOD(profiling, "a capture fails once no session is left to take its samples") {
  options.backend = nullptr;
  pt::session session;
  REQUIRE(pt::enable_profiler(options));
  session.finalize();
  pt::profile_phase("codegen", nothing);
  CHECK_CONTAINS(log.str(), "the session that took the samples has ended");
}

TEST_CASE("the built-in sampler says once that it has nowhere to record") {
  pt::profiler_options options;
  options.directory = "/dev/null/prof";
  const std::string said = test::stderr_of([&] {
    CHECK_CONTAINS(pt::enable_profiler(options).error(), "/dev/null/prof");
    pt::profile_phase("codegen", nothing);
  });
  CHECK(test::occurrences(said, "/dev/null/prof") == 1);
  CHECK(pt::profiler_stats().failed == 1);
  test::stderr_of(pt::reset_profiler);
}
#endif

TEST_CASE("profile_phase passes arguments and results through") {
  struct unit {
    int size = 3;
    int grow(int by) noexcept { return size += by; }
    int take() && { return -size; }
  } one;
  int& same = pt::profile_phase("a", &unit::size, one);
  CHECK(&same == &one.size);
  CHECK(pt::profile_phase("a", &unit::grow, &one, 1) == 4);
  CHECK(pt::profile_phase("a", &unit::grow, std::ref(one), 1) == 5);
  CHECK(pt::profile_phase("a", &unit::grow, std::make_unique<unit>(), 1) == 4);
  CHECK(pt::profile_phase("a", &unit::take, unit{}) == -3);
  CHECK(*pt::profile_phase(
            "a", [](std::unique_ptr<int> owned) { return owned; }, std::make_unique<int>(7)) == 7);
  const std::atomic<int> immovable = pt::profile_phase("a", [] { return std::atomic<int>{8}; });
  CHECK(immovable == 8);
  static_assert(noexcept(pt::profile_phase("a", &unit::grow, one, 1)) &&
                !noexcept(pt::profile_phase("a", nothing)));
}
