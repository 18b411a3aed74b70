// Runs the benchmarks in many short repetitions, interleaved at random since machines are noisy, and prints
// the tables as Markdown. Google Benchmark's own options override the defaults.
#include "tables.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

namespace {

/// With about three digits.
std::string rounded(double value) {
  return fmt::format("{:.{}f}", value, value < 10 ? 2 : value < 100 ? 1 : 0);
}

class table_reporter final : public benchmark::BenchmarkReporter {
public:
  bool ReportContext(const Context& context) override {
    fmt::print("{} cores at {:.1f} GHz\n", context.cpu_info.num_cpus,
               context.cpu_info.cycles_per_second / 1e9);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const std::string& name = run.run_name.function_name;
      failed_ |= run.error_occurred;
      if (run.error_occurred) {
        fmt::print(stderr, "{}: {}\n", name, run.error_message);
      } else if (run.run_type == Run::RT_Iteration) {
        values_[{name, "ns"}].push_back(run.GetAdjustedRealTime());
        for (const auto& [counter, value] : run.counters)
          values_[{name, counter}].push_back(value);
        labels_[name] = run.report_label.empty() ? "" : " (" + run.report_label + ')';
      }
    }
  }

  void Finalize() override {
    for (const std::vector<bench::row>& table : bench::tables()) {
      std::string lines;
      for (const bench::row& row : table)
        lines += line_for(row);
      if (!lines.empty())
        fmt::print("\n| What | Cost | Peers |\n|---|---|---|\n{}", lines);
    }
  }

  bool failed() const { return failed_; }

private:
  /// The lower quartile, since other work on the machine only ever adds. None if the benchmark did not run.
  std::optional<double> value_of(const bench::figure& wanted, const std::string& unit) {
    std::vector<double>& values = values_[{wanted.benchmark, wanted.counter.empty() ? unit : wanted.counter}];
    std::sort(values.begin(), values.end());
    return values.empty() ? std::nullopt : std::optional{values[values.size() / 4]};
  }

  std::string line_for(const bench::row& row) {
    const bool is_ratio = !row.baseline.benchmark.empty();
    const std::optional<double> own = value_of(row.own, row.unit),
                                baseline = is_ratio ? value_of(row.baseline, row.unit) : 1.0;
    if (!own || !baseline)
      return {};
    const auto shown = [&](double value) {
      const double scaled = value / *baseline;
      return is_ratio && scaled > 1 && scaled < 1.1 ? fmt::format("{:.3f}x", scaled)
                                                    : rounded(scaled) + (is_ratio ? "x" : ' ' + row.unit);
    };
    std::string cost = shown(*own), beside;
    if (is_ratio)
      cost = fmt::format("{} {}, {} {}", rounded(*own), row.unit, cost, row.baseline.label);
    for (const bench::figure& peer : row.peers)
      if (const std::optional<double> value = value_of(peer, row.unit))
        beside += (beside.empty() ? "" : "; ") + peer.label + ' ' + shown(*value) + labels_[peer.benchmark];
    return fmt::format("| {} | {}{} | {} |\n", row.own.label, cost, labels_[row.own.benchmark], beside);
  }

  /// By benchmark and counter.
  std::map<std::pair<std::string, std::string>, std::vector<double>> values_;
  std::map<std::string, std::string> labels_;
  bool failed_ = false;
};

} // namespace

int main(int argc, char** argv) {
  std::string defaults[] = {"--benchmark_repetitions=41", "--benchmark_min_time=0.01",
                            "--benchmark_enable_random_interleaving=true"};
  std::vector<char*> arguments{argv, argv + argc};
  for (std::string& each : defaults)
    arguments.insert(arguments.begin() + 1, each.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data()))
    return 2;
  table_reporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  return reporter.failed() ? 1 : 0;
}
