// windows FOLDER: what a phase costs, as a ratio to the floor. windows.sh builds it for Windows and for
// Linux.
//
// Debian has no Google Benchmark for Windows. The workloads take turns, and each figure is a lower quartile.
#include "floor.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>

#include <chrono>

namespace pt = phasetrace;

namespace {

/// As many as the pipeline has.
void one_name() {
  for (std::size_t batch = 0; batch < bench::pipeline_size / bench::batch_size; ++batch)
    BENCH_ONE_NAME(PHASETRACE_PHASE)
}

double ns_for_each(void (*work)(), std::size_t count) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>{std::chrono::steady_clock::now() - start}.count() / count;
}

double recorded(void (*work)(), const char* folder) {
  std::size_t count = bench::pipeline_size;
  pt::session_options options;
  options.directory = folder;
  const pt::session session{options};
  const double ns = ns_for_each(work, count);
  for (const pt::phase_row& row : session.snapshot().phases)
    count -= row.count;
  if (count != 0)
    throw std::runtime_error{"the recording is not complete"};
  return ns;
}

} // namespace

int main(int /*argc*/, char** argv) {
  // With nobody listening, which makes its texts.
  bench::pipeline<pt::phase>();
  std::vector<double> times[4];
  while (times[0].size() < 20) {
    times[0].push_back(ns_for_each(bench::floor_cost, bench::batch_size));
    times[1].push_back(ns_for_each(one_name, bench::pipeline_size));
    times[2].push_back(recorded(one_name, argv[1]));
    times[3].push_back(recorded(bench::pipeline<pt::phase>, argv[1]));
  }
  for (std::vector<double>& row : times) {
    std::sort(row.begin(), row.end());
    fmt::print(" {:.1f} ns, {:.2f}x |", row[5], row[5] / times[0][5]);
  }
}
