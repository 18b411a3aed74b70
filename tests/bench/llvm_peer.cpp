// What -ftime-trace's scopes cost.
#include "batches.hpp"

#include <llvm/Support/TimeProfiler.h>

namespace {

using scope = llvm::TimeTraceScope;

void one_scope() {
  for (std::size_t next = 0; next < bench::batch_size; ++next) {
    const scope guard{"pass"};
    bench::opaque_work();
  }
}

void idle_scopes(benchmark::State& state) { bench::run_batches(state, one_scope); }

void recorded_scopes(benchmark::State& state, bench::workload work, unsigned granularity_us) {
  llvm::timeTraceProfilerInitialize(granularity_us, "bench");
  bench::run_batches(state, work);
  llvm::timeTraceProfilerCleanup();
}

void compiled(benchmark::State& state) {
  llvm::timeTraceProfilerInitialize(500, "bench");
  while (state.KeepRunningBatch(bench::pipeline_size))
    bench::pipeline<scope>();
  llvm::timeTraceProfilerCleanup();
}

BENCHMARK(compiled)->Name("pipeline/LLVM")->Iterations(bench::pipeline_size);
BENCHMARK(idle_scopes)->Name("off/LLVM");
BENCHMARK_CAPTURE(recorded_scopes, , one_scope, 500)->Name("tree/one name/LLVM");
BENCHMARK_CAPTURE(recorded_scopes, , bench::run_time_names<scope>, 500)->Name("tree/names/LLVM");
BENCHMARK_CAPTURE(recorded_scopes, , one_scope, 0)->Name("timeline/one name/LLVM");
BENCHMARK_CAPTURE(recorded_scopes, , bench::run_time_names<scope>, 0)->Name("timeline/names/LLVM");
BENCHMARK_CAPTURE(recorded_scopes, , bench::many_subjects<scope>, 0)->Name("timeline/subjects/LLVM");
BENCHMARK_CAPTURE(recorded_scopes, , (bench::many_subjects<scope, true>), 0)
    ->Name("timeline/shuffled subjects/LLVM");

} // namespace
