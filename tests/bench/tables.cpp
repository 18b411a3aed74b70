#include "tables.hpp"

namespace bench {
namespace {

const figure floor_figure{"the floor", "floor"};

figure llvm(const std::string& benchmark) { return {"LLVM", benchmark + "/LLVM"}; }

row event_row(const std::string& label, const std::string& benchmark) {
  return {{label, benchmark},
          "ns",
          {"an unlocked list", benchmark + "/unlocked"},
          {{"a mutex", benchmark + "/mutex"}, {"Boost.Signals2", benchmark + "/Boost"}}};
}

std::vector<row> phases_and_events() {
  return {
      {{"**20 run-time names on each new subject, default settings**", "pipeline"},
       "ns",
       floor_figure,
       {llvm("pipeline")}},
      {{"Phase, nobody listening", "off/one name"},
       "ns",
       {},
       {llvm("off"), {"a load and a branch", "off/a load and a branch"}}},
      {{"The same at 300 sites", "off/literal names"}, "ns"},
      {{"Code of a site that runs then", "site/phase", "straight"}, "bytes"},
      {{"With its branch for listeners", "site/phase"}, "bytes", {}, {llvm("site")}},
      {{"The floor", "floor"}, "ns"},
      {{"Phase to a listener that does nothing", "idle listener"}, "ns", floor_figure},
      {{"Phase recorded, tree only", "tree/one name"}, "ns", floor_figure, {llvm("tree/one name")}},
      {{"The same at 300 sites", "tree/literal names"}, "ns", floor_figure, {llvm("tree/names")}},
      {{"One name, with a second listener that does nothing", "tree/second listener"}, "ns", floor_figure},
      {{"One name, with the sampler on", "tree/sampled"}, "ns", floor_figure},
      {{"Phase recorded, each on the timeline", "timeline/one name"},
       "ns",
       floor_figure,
       {llvm("timeline/one name")}},
      {{"The same at 300 sites", "timeline/literal names"}, "ns", floor_figure, {llvm("timeline/names")}},
      {{"The same with 300 run-time names", "timeline/run-time names"},
       "ns",
       floor_figure,
       {llvm("timeline/names")}},
      {{"A run-time name and 10,000 subjects, in turn", "timeline/subjects"},
       "ns",
       floor_figure,
       {llvm("timeline/subjects")}},
      {{"The same in random order", "timeline/shuffled subjects"},
       "ns",
       floor_figure,
       {llvm("timeline/shuffled subjects")}},
      {{"Recording from two threads", "timeline/two threads"}, "ns", {"one thread", "timeline/one name"}},
      {{"The floor from two threads", "floor/two threads"}, "ns", {"one thread", "floor"}},
      {{"`PHASETRACE_SCOPE`, nobody listening", "off/C scope"}, "ns", {"the C++ macro", "off/one name"}},
      {{"The same, recorded", "tree/C scope"}, "ns", {"the C++ macro", "tree/one name"}},
      {{"`phasetrace_begin` and `phasetrace_end`, nobody listening", "off/C calls"},
       "ns",
       {"the C++ macro", "off/one name"}},
      {{"The same, recorded", "tree/C calls"}, "ns", {"the C++ macro", "tree/one name"}},
      {{"`PHASETRACE_COUNT`, nobody listening", "off/count"}, "ns"},
      {{"The same, recorded", "count"}, "ns", floor_figure},
      {{"A switch of tasks, for each of three open phases", "switch"},
       "ns",
       {"a phase with a subject", "timeline/subjects"}},
      event_row("Event to one listener", "event/one"),
      event_row("The same from two threads", "event/two"),
  };
}

std::vector<row> whole_programs() {
  const std::string many = "process/10 million";
  return {
      {{"Disk for each timeline phase", many}, "bytes", {}, {llvm(many)}},
      {{"Memory after 10 million phases", many}, "MB", {}, {llvm(many)}},
      {{"Memory after 100 million", "process/100 million"}, "MB"},
      {{"Time to finish after 10 million", many}, "ms", {}, {llvm(many)}},
      {{"Starting and ending a session with one phase", "process/short"}, "ms", {}, {llvm("process/short")}},
      {{"What that leaves on disk", "process/short"}, "KB", {}, {llvm("process/short")}},
      {{"Instructions of clang `-O2` with `--hook llvm`", "clang/hook"},
       "M",
       {"clang alone", "clang/alone"},
       {{"a complete `-ftime-trace`", "clang/time trace"}}},
      {{"Chrome export of 10 million phases", "process/export"},
       "s",
       {},
       {llvm(many), {"writing as many zeros", "process/export", "s to write"}}},
      {{"Memory for that export", "process/export"}, "MB", {}, {llvm(many)}},
  };
}

std::vector<row> other_features() {
  const figure bare{"the bare call", "bare call"};
  return {
      {{"Phase to the metrics collector", "phase to a metrics collector"}, "ns", floor_figure},
      {{"Phase with CPU time", "phase with CPU time"},
       "ns",
       {"two reads of the CPU clock", "two reads of the CPU clock"}},
      {{"Phase with memory", "phase with memory"}, "ns", {"four `getrusage` calls", "four getrusage calls"}},
      {{"Phase with both", "phase with CPU time and memory"}, "ns", floor_figure},
      {{"A `traced` call, nobody listening", "traced call, off"}, "ns", bare},
      {{"A call with `PHASETRACE_TRACE`, nobody listening", "call with PHASETRACE_TRACE, off"}, "ns", bare},
      {{"Logging a vector of a million numbers", "call showing 1,000,000 numbers"},
       "ns",
       {"one of 200", "call showing 200 numbers"}},
      {{"Work 50 calls deep, sampled at 1 kHz", "sampled at 1 kHz"},
       "ns",
       {"not sampled", "not sampled"},
       {{"by the fallback timer", "sampled by the timer"},
        {"gperftools", "gperftools"},
        {"`perf record --call-graph dwarf`", "perf record --call-graph dwarf"}}},
  };
}

} // namespace

std::vector<std::vector<row>> tables() { return {phases_and_events(), whole_programs(), other_features()}; }

} // namespace bench
