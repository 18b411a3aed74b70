// What sampling at 1 kHz adds to work that runs 50 calls deep, beside gperftools and perf.
#include <phasetrace/analysis/symbols/subprocess.hpp>
#include <phasetrace/profile.hpp>
#include <phasetrace/profiler.hpp>
#include <phasetrace/support/random_id.hpp>

#include <benchmark/benchmark.h>

#ifdef HAS_GPERFTOOLS
#include <gperftools/profiler.h>
#endif

#include <cstdio>
#include <filesystem>
#include <string>

namespace pt = phasetrace;
namespace os = pt::detail::os;

namespace {

constexpr benchmark::IterationCount iterations = 200'000;

/// Each level is a function of its own, as in a compiler.
template <int Depth>
__attribute__((noinline)) void descend(benchmark::State& state) {
  if constexpr (Depth > 1) {
    descend<Depth - 1>(state);
  } else {
    std::uint64_t value = 1;
    for ([[maybe_unused]] auto each : state)
      for (int step = 0; step < 500; ++step)
        benchmark::DoNotOptimize(value = value * value + 1);
  }
  benchmark::ClobberMemory();
}

/// Returns the CPU seconds that it took.
double work(benchmark::State& state) {
  const std::int64_t start_ns = os::thread_cpu_ns();
  descend<50>(state);
  return static_cast<double>(os::thread_cpu_ns() - start_ns) / 1e9;
}

void label_rate(benchmark::State& state, std::uint64_t samples, double seconds) {
  state.SetLabel(fmt::format("{:.0f} Hz achieved", static_cast<double>(samples) / seconds));
}

std::string scratch_path() {
  return std::filesystem::temp_directory_path() /
         (std::string{"phasetrace-bench-"} + pt::detail::random_id(8).c_str());
}

void with_phasetrace(benchmark::State& state, bool use_timer) {
  pt::profiler_options options;
  options.directory = scratch_path();
  options.use_timer = use_timer;
  options.log_level = pt::profiler_log_level::warn;
  pt::enable_profiler(options);
  const double seconds = pt::profile_phase("work", work, state);
  pt::disable_profiler();
  const pt::result<pt::profile> read = pt::read_profile({options.directory});
  std::filesystem::remove_all(options.directory);
  if (!read || read->samples.rows.empty() || read->samples.stack_of(read->samples.rows[0]).size() < 50)
    return state.SkipWithError("the stacks were not recorded");
  label_rate(state, read->samples.sources[0].samples, seconds);
}

#ifdef HAS_GPERFTOOLS
// Its rate is read from CPUPROFILE_FREQUENCY as it loads; run.sh sets that.
void with_gperftools(benchmark::State& state) {
  ProfilerStart("/dev/null");
  const double seconds = work(state);
  ProfilerState gathered{};
  ProfilerGetCurrentState(&gathered);
  // It has no way to stop quietly.
  const int standard_error = dup(STDERR_FILENO);
  const os::file nowhere = os::file::open_to_append("/dev/null");
  dup2(nowhere.descriptor(), STDERR_FILENO);
  ProfilerStop();
  dup2(standard_error, STDERR_FILENO);
  close(standard_error);
  label_rate(state, static_cast<std::uint64_t>(gathered.samples_gathered), seconds);
}
BENCHMARK(with_gperftools)->Name("gperftools")->Iterations(iterations);
#endif

/// It copies 8 KB of stack for each sample, and unwinds afterwards; that time is not counted here. It starts
/// its command once it is attached, and stops when that ends.
void with_perf(benchmark::State& state) {
  const std::string path = scratch_path();
  const std::string command =
      fmt::format("perf record -q -N -B -F 1000 -e task-clock:u --call-graph dwarf -t {} -o {} -- sh -c "
                  "'touch \"$0\"; read line' {}",
                  os::thread_id(), pt::detail::shell_quoted(path + ".data"), pt::detail::shell_quoted(path));
  std::FILE* perf = popen(command.c_str(), "w");
  for (int attempt = 0; attempt < 500 && !std::filesystem::exists(path); ++attempt)
    os::sleep_for(10'000'000);
  work(state);
  pclose(perf);
  if (os::facts_about(path + ".data").size < 100'000)
    state.SkipWithError("perf recorded nothing");
  std::remove(path.c_str());
  std::remove((path + ".data").c_str());
}

void unsampled(benchmark::State& state) { work(state); }

BENCHMARK(unsampled)->Name("not sampled")->Iterations(iterations);
BENCHMARK_CAPTURE(with_phasetrace, , false)->Name("sampled at 1 kHz")->Iterations(iterations);
BENCHMARK_CAPTURE(with_phasetrace, , true)->Name("sampled by the timer")->Iterations(iterations);

const bool has_perf =
    !pt::detail::find_program("perf").empty() &&
    benchmark::RegisterBenchmark("perf record --call-graph dwarf", with_perf)->Iterations(iterations) !=
        nullptr;

} // namespace
