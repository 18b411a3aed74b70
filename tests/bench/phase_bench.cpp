// What a phase costs, beside the least that any tracer could.
#include "batches.hpp"
#include "completeness.hpp"
#include "floor.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/phasetrace.h>
#include <phasetrace/profiler.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/task.hpp>

#include <cstdio>
#include <filesystem>

namespace pt = phasetrace;

namespace {

using bench::floor_cost;
using bench::threads;

bool is_switched_on = false;

void load_and_branch() {
  benchmark::DoNotOptimize(&is_switched_on);
  for (std::size_t next = 0; next < bench::batch_size; ++next) {
    if (is_switched_on)
      floor_cost();
    bench::opaque_work();
  }
}

void one_name() { BENCH_ONE_NAME(PHASETRACE_PHASE) }
void one_counter() { BENCH_ONE_NAME(PHASETRACE_COUNT) }

#define C_SCOPE(name) PHASETRACE_SCOPE(name, nullptr, -1)
#define C_CALLS(name) phasetrace_end(phasetrace_begin(name, nullptr, -1))
void c_scope() { BENCH_ONE_NAME(C_SCOPE) }
void c_calls() { BENCH_ONE_NAME(C_CALLS) }

// NOLINTNEXTLINE(readability-function-size): its size is the point.
void literal_names() { BENCH_LITERAL_NAMES(PHASETRACE_PHASE) }

void unrecorded(benchmark::State& state, bench::workload work, threads count = threads::one) {
  bench::run_batches(state, work, count);
}

struct idle_listener {
  void on_phase_begin(const pt::open_phase& /*begun*/) noexcept {}
  void on_phase_end(const pt::finished_phase& /*ended*/) noexcept {}
};

/// The bus's share of a recorded phase.
void heard(benchmark::State& state) {
  const pt::subscription listening = pt::subscribe(idle_listener{});
  bench::run_batches(state, one_name);
}

void recorded(benchmark::State& state, bench::workload work, pt::data_mode data,
              threads count = threads::one) {
  pt::session_options options;
  options.directory = std::filesystem::temp_directory_path();
  options.data = data;
  options.granularity = {};
  pt::session session{options};
  const std::uint64_t phases = bench::run_batches(state, work, count);
  session.finalize();
  if (!bench::holds_phases(session.path(), phases, data == pt::data_mode::timeline))
    state.SkipWithError("the recording is not complete");
  std::remove(session.path().c_str());
}

/// One compile in one session, whose memory and file are new.
void compiled(benchmark::State& state) {
  // With nobody listening, which makes its texts.
  bench::pipeline<pt::phase>();
  pt::session_options options;
  options.directory = std::filesystem::temp_directory_path();
  pt::session session{options};
  while (state.KeepRunningBatch(bench::pipeline_size))
    bench::pipeline<pt::phase>();
  session.finalize();
  const pt::result<pt::profile> read = pt::read_profile({session.path()});
  if (!read || read->subjects.size() != bench::pipeline_size)
    state.SkipWithError("the recording is not complete");
  std::remove(session.path().c_str());
}

void recorded_and_heard(benchmark::State& state) {
  const pt::subscription listening = pt::subscribe(idle_listener{});
  recorded(state, one_name, pt::data_mode::tree);
}

void sampled(benchmark::State& state) {
  pt::session_options options;
  options.directory = std::filesystem::temp_directory_path();
  options.data = pt::data_mode::tree;
  pt::session session{options};
  pt::profiler_options sampler;
  sampler.log_level = pt::profiler_log_level::warn;
  if (!pt::enable_profiler(sampler))
    return state.SkipWithError("the sampler did not start");
  const std::uint64_t phases =
      pt::profile_phase("compile", [&] { return bench::run_batches(state, one_name); });
  pt::disable_profiler();
  session.finalize();
  if (!bench::holds_phases(session.path(), phases + 1, false))
    state.SkipWithError("the recording is not complete");
  std::remove(session.path().c_str());
}

void counted(benchmark::State& state) {
  pt::session_options options;
  options.directory = std::filesystem::temp_directory_path();
  pt::session session{options};
  PHASETRACE_PHASE("compile");
  const auto count = static_cast<std::int64_t>(bench::run_batches(state, one_counter));
  session.finalize();
  const pt::result<pt::profile> read = pt::read_profile({session.path()});
  if (!read || read->phases.at(0).metrics.at(0).value.as_integer() != count)
    state.SkipWithError("the count is not exact");
  std::remove(session.path().c_str());
}

/// Two tasks take turns, each with a file of its own and three phases open. The time is for each of those.
void switched(benchmark::State& state) {
  pt::session_options options;
  options.directory = std::filesystem::temp_directory_path();
  pt::session session{options};
  static pt::task* tasks = nullptr;
  pt::task own[2];
  pt::movable_phase open[2][3];
  tasks = own;
  for (const int job : {0, 1}) {
    const pt::running_task here{own[job]};
    open[job][0].restart("compile", "some/folder/file_" + std::to_string(job));
    open[job][1].restart("optimise");
    open[job][2].restart("inline");
  }
  bench::run_batches(state, [] {
    for (std::size_t turn = 0; turn < bench::batch_size / 3; ++turn)
      const pt::running_task here{tasks[turn % 2]};
  });
  for (const int job : {0, 1}) {
    const pt::running_task here{own[job]};
    for (const int depth : {2, 1, 0})
      open[job][depth].end();
  }
  session.finalize();
  if (const pt::result<pt::profile> read = pt::read_profile({session.path()});
      !read || read->subjects.size() != 6 || !read->dropped.empty())
    state.SkipWithError("the recording is not complete");
  std::remove(session.path().c_str());
}

constexpr pt::data_mode tree = pt::data_mode::tree, timeline = pt::data_mode::timeline;

BENCHMARK_CAPTURE(unrecorded, , floor_cost)->Name("floor");
BENCHMARK_CAPTURE(unrecorded, , floor_cost, threads::two)->Name("floor/two threads");
BENCHMARK_CAPTURE(unrecorded, , load_and_branch)->Name("off/a load and a branch");
BENCHMARK_CAPTURE(unrecorded, , one_name)->Name("off/one name");
BENCHMARK_CAPTURE(unrecorded, , literal_names)->Name("off/literal names");
BENCHMARK_CAPTURE(unrecorded, , one_counter)->Name("off/count");
BENCHMARK_CAPTURE(unrecorded, , c_scope)->Name("off/C scope");
BENCHMARK_CAPTURE(unrecorded, , c_calls)->Name("off/C calls");
BENCHMARK_CAPTURE(recorded, , c_scope, tree)->Name("tree/C scope");
BENCHMARK_CAPTURE(recorded, , c_calls, tree)->Name("tree/C calls");
BENCHMARK(counted)->Name("count");
BENCHMARK(switched)->Name("switch");
BENCHMARK(heard)->Name("idle listener");
BENCHMARK(compiled)->Name("pipeline")->Iterations(bench::pipeline_size);
BENCHMARK(recorded_and_heard)->Name("tree/second listener");
BENCHMARK(sampled)->Name("tree/sampled");
BENCHMARK_CAPTURE(recorded, , one_name, tree)->Name("tree/one name");
BENCHMARK_CAPTURE(recorded, , literal_names, tree)->Name("tree/literal names");
BENCHMARK_CAPTURE(recorded, , one_name, timeline)->Name("timeline/one name");
BENCHMARK_CAPTURE(recorded, , one_name, timeline, threads::two)->Name("timeline/two threads");
BENCHMARK_CAPTURE(recorded, , literal_names, timeline)->Name("timeline/literal names");
BENCHMARK_CAPTURE(recorded, , bench::run_time_names<pt::phase>, timeline)->Name("timeline/run-time names");
BENCHMARK_CAPTURE(recorded, , bench::many_subjects<pt::phase>, timeline)->Name("timeline/subjects");
BENCHMARK_CAPTURE(recorded, , (bench::many_subjects<pt::phase, true>), timeline)
    ->Name("timeline/shuffled subjects");

} // namespace
