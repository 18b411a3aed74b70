// One program that uses each part of the library, for run.sh to build with each toolchain. It checks what it
// can see from inside, and run.sh checks its recording.
//
//     tour FOLDER [PLUGIN]
//     tour                    dies inside a phase
#ifndef WITHOUT_LOADER
#include "../support/plugin.hpp"
#endif

#include <phasetrace/autostart.hpp>
#include <phasetrace/events.hpp>
#include <phasetrace/export.hpp>
#include <phasetrace/listeners.hpp>
#include <phasetrace/log.hpp>
#include <phasetrace/metrics.hpp>
#include <phasetrace/open_phases.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/profile.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/profiler.hpp>
#include <phasetrace/report.hpp>
#include <phasetrace/scoped_listeners.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/trace.hpp>

#include <spdlog/sinks/ostream_sink.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace pt = phasetrace;

#define EXPECT(condition) expect(!!(condition), #condition)

/// Not in the unnamed namespace, and not inlined, so that the samples have a known name.
int burn_cpu(int result);
__attribute__((noinline)) int burn_cpu(int result) {
  for (const std::clock_t start = std::clock(); std::clock() - start < CLOCKS_PER_SEC / 5;)
    for (volatile int left = 100'000; left > 0;)
      left = left - 1;
  return result;
}

namespace {

void expect(bool holds, const char* condition) {
  if (holds)
    return;
  std::fprintf(stderr, "not true: %s\n", condition);
  std::exit(1);
}

bool contains(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

void use_the_bus() {
  const pt::event_capture seen;
  std::string key;
  const pt::subscription hits =
      pt::on_event([&key](const pt::event& hit) { key = hit.attributes.find("key")->as_text(); }, "cache/");
  pt::record_event("cache/hit", {{"key", "größe.h"}, {"bytes", 512}, {"shared", true}});
  pt::record_duration("link", 0.25);
  pt::record_duration("link", std::chrono::milliseconds{500});
  pt::record_duration("link", -1.0);
  pt::record_time_span("queued", 100.0, 101.5);
  pt::record_scalar("nodes", -42);
  pt::record_scalar("nodes", 0.5);
  EXPECT(key == "größe.h");
  EXPECT(seen.count("link") == 2 && seen.count("queued") == 1 && seen.count("nodes") == 2);
}

void compile(const char* file) {
  PHASETRACE_PHASE("compile", file);
  const auto optimise = [from = pt::current_context()] {
    const pt::adopted_context here{from};
    for (int function = 0; function < 1000; ++function) {
      pt::phase guard{"inline", pt::subject{"größe", 120}};
      guard.add("inlined", 3);
    }
  };
  std::thread first{optimise}, second{optimise};
  first.join();
  second.join();
  pt::movable_phase open = pt::begin_phase("emit");
  EXPECT(pt::current_depth() == 2 && pt::open_phases().back().subject == file);
  open.end();
}

void use_phases_and_metrics(const std::string& folder) {
  const pt::metrics_collector metrics;
  const pt::phase_timer timer{"inline"};
  compile("a.c");
  EXPECT(timer.count() == 2000);
  EXPECT(contains(metrics.text(), "phasetrace_phase_seconds_count{name=\"inline\"} 2000\n"));
  EXPECT(metrics.write_file(folder + "/metrics.prom"));
}

void use_a_session(const std::string& folder) {
  pt::session_options options;
  options.directory = folder + "/own";
  options.granularity = {};
  options.cpu_time = options.memory = true;
  pt::session session{options};
  compile("b.c");
  const pt::result<pt::profile> live = pt::read_profile({session.path()});
  EXPECT(live && live->processes.at(0).state == pt::process_state::running);
  session.finalize();
  EXPECT(session.health());
  EXPECT(contains(pt::format_report(session.snapshot()), "inlined=6000"));

  const pt::result<pt::profile> read = pt::read_profile({session.path()});
  EXPECT(read && read->warnings.empty() && read->phases.size() == 3);
  EXPECT(contains(pt::format_json_report(*read), "\"größe\""));
  for (const char* format : {"chrome", "csv", "folded", "proton", "speedscope"})
    EXPECT(pt::export_profile_to_file(*read, format, folder + "/export." + format));
}

int fold(const std::vector<int>& terms, double scale) {
  PHASETRACE_TRACE(terms, scale);
  pt::trace_event("kept {}", terms.size());
  PHASETRACE_RETURN(terms.at(0));
}

void use_the_log() {
  std::ostringstream lines;
  pt::log_options options;
  options.logger =
      std::make_shared<spdlog::logger>("tour", std::make_shared<spdlog::sinks::ostream_sink_mt>(lines));
  options.logger->set_pattern("%v");
  const pt::subscription calls = pt::log_calls(options);
  const auto add = pt::traced(
      "add",
      [](int a, const std::string& b) {
        return a + fold({7, 8}, 0.5) + std::stoi(b);
      },
      "a", "b");
  EXPECT(add(1, "2") == 10);
  std::fputs(lines.str().c_str(), stdout);
}

void use_the_profiler() {
  const pt::status enabled = pt::enable_profiler();
  EXPECT(pt::profile_phase("codegen", burn_cpu, 7) == 7);
  pt::disable_profiler();
  EXPECT(pt::profiler_stats().succeeded == (enabled ? 1 : 0));
  EXPECT(pt::profiler_stats().failed == (enabled ? 0 : 1));
}

void use_a_plugin([[maybe_unused]] const char* path) {
#ifndef WITHOUT_LOADER
  const test::plugin loaded{path};
  static int heard = 0;
  loaded.call("start_plugin", pt::bus_handle(), &heard);
  loaded.unload();
  pt::record_event("after/unloading");
  EXPECT(heard == 1);
#endif
}

} // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    PHASETRACE_PHASE("compile", "fatal.c");
    std::_Exit(9);
  }
  use_the_bus();
  use_phases_and_metrics(argv[1]);
  use_a_session(argv[1]);
  use_the_log();
  use_the_profiler();
  if (argc > 2)
    use_a_plugin(argv[2]);
}
