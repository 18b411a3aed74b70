// Where traced calls go: loggers, sessions, and standard error under PHASETRACE_LOG.
#include "heard_calls.hpp"

#include <support/catch.hpp>
#include <support/fake_clock.hpp>
#include <support/system.hpp>

#include <phasetrace/log.hpp>
#include <phasetrace/session.hpp>

#include <spdlog/sinks/base_sink.h>

#include <functional>
#include <mutex>
#include <thread>

namespace pt = phasetrace;
using test::lines;

namespace {

struct keeping_sink final : spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    kept.emplace_back(message.payload.data(), message.payload.size());
    last_level = message.level;
    also();
  }
  void flush_() override {}

  lines kept;
  spdlog::level::level_enum last_level = spdlog::level::off;
  std::function<void()> also = [] {};
};

struct own_logger {
  own_logger() { options.logger = std::make_shared<spdlog::logger>("own", sink); }
  std::shared_ptr<keeping_sink> sink = std::make_shared<keeping_sink>();
  pt::log_options options;
};

constexpr auto identity = pt::traced(
    "identity", [](auto x) { return x; }, "x");

test::outcome hazard(const std::string& name, const lines& environment = {"PHASETRACE_LOG=1"}) {
  test::outcome ended = test::run({HAZARDS, name, PLUGIN}, environment);
  INFO(ended.err.substr(0, 2000));
  CHECK(ended.status == 0);
  return ended;
}

} // namespace

TEST_CASE_METHOD(own_logger,
                 "a user's logger keeps its sinks and level, and what it refuses is not formatted") {
  options.level = spdlog::level::debug;
  const pt::subscription log = pt::log_calls(options);
  pt::clear_listeners();
  int times = 0;
  identity(test::counted{&times});
  CHECK(times == 0);
  CHECK(options.logger->level() == spdlog::level::info);

  options.logger->set_level(spdlog::level::debug);
  identity("{}");
  CHECK(sink->kept == lines{R"(>> identity(x="{}"))", R"(<< identity -> "{}")"});
  CHECK(sink->last_level == spdlog::level::debug);
  CHECK(options.logger->sinks() == std::vector<spdlog::sink_ptr>{sink});
}

TEST_CASE_METHOD(own_logger, "elapsed time is an option") {
  const test::fake_clock clock;
  options.show_elapsed = true;
  const pt::subscription log = pt::log_calls(options);
  sink->also = [] { test::fake_clock::pass(1'000'000); };
  pt::traced("f", [] { test::fake_clock::pass(1500); })();
  CHECK(sink->kept == lines{">> f()", "<< f [1.50 us]"});
}

TEST_CASE_METHOD(own_logger, "depth is per thread, and other threads say which they are") {
  const pt::subscription log = pt::log_calls(options);
  std::string suffix;
  pt::traced("outer", [&] {
    std::thread{[&] {
      suffix = " [thread " + std::to_string(pt::detail::os::thread_id()) + "]";
      identity(1);
    }}.join();
  })();
  CHECK(sink->kept ==
        lines{">> outer()", ">> identity(x=1)" + suffix, "<< identity -> 1" + suffix, "<< outer"});
}

TEST_CASE_METHOD(own_logger, "the event log shows every kind of message") {
  const test::fake_clock clock;
  options.include_phases = GENERATE(true, false);
  const pt::subscription log = pt::log_events(options);
  {
    pt::phase outer{"inline", pt::subject{"main", 12}};
    PHASETRACE_PHASE("cost");
    outer.add("inlined", 3);
    pt::record_event("cache/hit", {{"key", "a\nb"}, {"warm", true}});
    pt::record_duration("link", 0.25);
    pt::record_time_span("queued", 1, 3);
    pt::record_scalar("ir/nodes", 1042);
    pt::record_duration("link", -1);
    test::fake_clock::pass(700);
  }
  lines expected{R"(event cache/hit key="a\nb" warm=true)", "duration link: 250 ms",
                 "time_span queued: 2.00 s start_ns=1000000000", "scalar ir/nodes: 1042",
                 "drop invalid_time"};
  if (options.include_phases) {
    expected.insert(expected.begin(),
                    {R"(begin inline subject="main" size=12)", R"( begin cost subject="main")"});
    expected.insert(expected.end(), {R"( end cost: 700 ns subject="main")",
                                     R"(end inline: 700 ns inlined=3 subject="main" size=12)"});
  }
  CHECK(sink->kept == expected);
}

TEST_CASE_METHOD(own_logger, "a sink that traces or records is not entered again") {
  options.include_phases = false;
  const pt::subscription calls = pt::log_calls(options), events = pt::log_events(options);
  sink->also = [] { pt::record_scalar("lines", identity(1)); };
  pt::record_event("one");
  pt::trace_event("two");
  CHECK(sink->kept == lines{"event one", "== two"});
}

TEST_CASE("a session records traced calls as phases, in any category, and formats nothing") {
  const pt::session session;
  int times = 0;
  pt::set_trace_categories("other");
  pt::traced("outer", [&] {
    identity(test::counted{&times});
    identity(2);
  })();
  pt::set_trace_categories("1");
  std::map<std::string, std::uint64_t> counts;
  const pt::profile recorded = session.snapshot();
  for (const pt::phase_row& row : recorded.phases)
    counts[std::string{row.name}] = row.count;
  CHECK(counts == std::map<std::string, std::uint64_t>{{"identity", 2}, {"outer", 1}});
  CHECK(times == 0);
}

TEST_CASE("PHASETRACE_LOG and its companions choose what is logged") {
  CHECK(hazard("nested", {}).err.empty());
  for (const std::string off : {"", "0", "Off", "FALSE", " no "})
    CHECK(hazard("nested", {"PHASETRACE_LOG=" + off}).err.empty());
  CHECK(hazard("nested", {"PHASETRACE_LOG=On"}).err ==
        ">> parse()\n>>  dce(size=12345)\n<<  dce\n<< parse\n");
  CHECK(hazard("nested", {"PHASETRACE_LOG=parser,opt.*,-opt.dce"}).err == ">> parse()\n<< parse\n");
  CHECK(hazard("nested", {"PHASETRACE_LOG=1", "PHASETRACE_LOG_DEPTH=1"}).err == ">> parse()\n<< parse\n");
  CHECK_CONTAINS(
      hazard("nested", {"PHASETRACE_LOG=opt.*", "PHASETRACE_LOG_VALUE_LIMIT=2", "PHASETRACE_LOG_ELAPSED=1"})
          .err,
      ">> dce(size=12...)\n<< dce [");

  const std::string warned = hazard("nested", {"PHASETRACE_LOG=parser opt"}).err;
  CHECK_CONTAINS(warned, "warning: PHASETRACE_LOG=");
  CHECK(test::occurrences(warned, "\n") == 1);
}

TEST_CASE("static constructors and destructors and detached threads can log") {
  const std::string log = hazard("exit", {"PHASETRACE_LOG=1", "TRACE_STATICS=1"}).err;
  CHECK(log.rfind(">> say(\"constructor\")\n", 0) == 0);
  CHECK(test::occurrences(log, ">> say(\"destructor\")\n") == 1);
  CHECK(test::contains(log, ">> say(\"thread\") [thread "));
}

#ifndef _WIN32
TEST_CASE("a child can log, though another thread was logging at the fork") {
  CHECK(test::occurrences(hazard("fork").err, ">> say(\"child\")\n") == 40); // Twenty children, two logs.
}

TEST_CASE("a fork does not wait for ever for a sink that is stuck, nor does its child") {
  CHECK_CONTAINS(hazard("stuck", {}).err, "warning: this process was forked while a logger was stuck");
}
#endif

TEST_CASE("a closed pipe on standard error does not end the program") {
  CHECK(hazard("pipe").out == "alive\n");
}

TEST_CASE("a plugin with hidden symbols shares depth and settings, and may be unloaded") {
  CHECK(hazard("plugin", {}).err ==
        ">> host()\n>>  in_plugin(n=12...)\n<<  in_plugin\n<< host\n>> say(\"a...\")\n<< say\n");
}

TEST_CASE("tracing and logging work without exceptions and RTTI") {
  const std::string log = hazard("bare", {}).err;
  CHECK_CONTAINS(
      log, ">> twice(x=[1, 2])\n>>  size_of(list=[1, 2])\n==   {kept} 2\n<<  size_of -> 2\n<< twice -> 4\n");
  CHECK(test::occurrences(log, "== <formatter threw> ") == 6);
  CHECK_CONTAINS(log, "event done\n");
}

TEST_CASE("with PHASETRACE_DISABLE the work is done, and the object code has no trace of tracing") {
  CHECK(hazard("disabled").err.empty());
  const std::string object = test::read_file(DISABLED_OBJECT);
  CHECK(test::contains(object, "sum_without_tracing"));
  for (const char* trace : {"phasetrace", "spdlog", "marker"})
    CHECK_FALSE(test::contains(object, trace));
#ifndef FMT_HEADER_ONLY // That form of fmt puts its exception into every object file.
  CHECK_FALSE(test::contains(object, "fmt"));
#endif
}

#ifdef LLVM_VALUES
TEST_CASE("LLVM's values print as LLVM prints them") {
  CHECK(test::run({LLVM_VALUES}).out == "%sum = add i32 %x, 1\n"
                                        "i32, nullptr, \"f\", ab, 255, [1, 2]\n"
                                        "define i32 @f(i32 %x) {\\n  %sum...}\n");
}
#endif

#ifdef HAS_EXAMPLES
TEST_CASE("the example prints the log that the manual shows, from the code that it shows") {
  const std::string log = test::run({BINARY_DIR "/bin/example-tracing"}, {"PHASETRACE_LOG=1"}).err;
  CHECK(log == ">> fold(expr=(+ 1 2), depth=0)\n"
               ">>  add(a=1, b=2)\n"
               "==   both constant\n"
               "<<  add -> 3\n"
               "<< fold => exception thrown: std::overflow_error(\"too wide\")\n");
  const std::string manual = test::read_file(SOURCE_DIR "/docs/call-log.md");
  const std::string example = test::read_file(SOURCE_DIR "/examples/tracing.cpp") +
                              test::read_file(SOURCE_DIR "/examples/logging.cpp");
  CHECK(test::contains(manual, log));
  for (std::size_t at = 0; (at = manual.find("```cpp\n", at)) != std::string::npos;) {
    at += sizeof "```cpp";
    CHECK_CONTAINS(example, manual.substr(at, manual.find("```", at) - at));
  }
}

TEST_CASE("the example compiler logs its work and its errors") {
  const test::temporary_folder folder;
  test::write_file(folder / "a.tiny", "fn main() { return f(1); }");
  CHECK_CONTAINS(
      test::run({BINARY_DIR "/bin/tinyc", folder / "a.tiny", folder / "a.c"}, {"PHASETRACE_LOG=1"}).err,
      "<< tinyc::parser::parse_function -> <fn main, 2 instructions>\n"
      ">> resolve(call=(call f %0))\n"
      "<< resolve => exception thrown: tinyc::compile_error(\"line 1: f is not defined above\")\n");
}
#endif
