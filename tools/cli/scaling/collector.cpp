#include "collector.hpp"

#include "fit.hpp"
#include "import/import.hpp"

namespace phasetrace::cli {

void growth_collector::add(const profile& process) {
  for (const phase_row& row : process.phases)
    phases_[(*texts_)[texts_->intern(row.name)]];
  for (const subject_row& row : process.subjects) {
    if (row.incomplete != 0 && row.sized_count != 0 &&
        *row.mean_size() > unfinished_[texts_->intern(row.phase)].size)
      unfinished_[texts_->intern(row.phase)] = {(*texts_)[texts_->intern(row.subject)], *row.mean_size()};
    // A call that never ended has no cost to fit, and nothing grows from a size of 0.
    const double cost = by_.of(row).total;
    if (row.sized_count == 0 || row.size_sum <= 0 || row.count == 0 || cost <= 0 || row.incomplete != 0)
      continue;
    const double size = *row.mean_size();
    point_sums& sums = phases_.at(row.phase)[{texts_->intern(row.subject), size}];
    sums.calls += static_cast<double>(row.count);
    sums.cost += cost;
    sums.wall_ns += static_cast<double>(row.total_ns);
    ++sums.processes;
  }
}

build_growth growth_collector::finish() {
  build_growth found;
  found.by = by_;
  for (const auto& [name, points] : phases_) {
    if (points.empty()) {
      found.phases_without_sizes.push_back(name);
      continue;
    }
    phase_growth& phase = found.phases.emplace_back();
    phase.name = name;
    for (const auto& [key, sums] : points) {
      phase.points.push_back({(*texts_)[key.first], key.second, sums.calls / sums.processes,
                              sums.cost / sums.processes, sums.wall_ns / sums.processes});
      phase.total += phase.points.back().cost;
      phase.wall_ns += std::round(phase.points.back().wall_ns);
    }
    std::sort(phase.points.begin(), phase.points.end(), [](const growth_point& a, const growth_point& b) {
      return std::tie(b.cost, a.subject, a.size) < std::tie(a.cost, b.subject, b.size);
    });
    fit_growth(phase);
    if (const auto cut = unfinished_.find(texts_->intern(name));
        cut != unfinished_.end() && cut->second.size > 0)
      phase.unfinished = cut->second;
  }
  const auto rank = [](const phase_growth& phase) {
    return std::tuple{phase.fit && phase.fit->exponential, phase.fit && phase.fit->is_superlinear,
                      phase.fit.has_value(), phase.total};
  };
  std::stable_sort(found.phases.begin(), found.phases.end(),
                   [&](const phase_growth& a, const phase_growth& b) { return rank(a) > rank(b); });
  found.text_storage = texts_;
  return found;
}

result<build_growth> measure_growth(const input_set& inputs, std::string_view metric) {
  return read_in_measure(metric, [&](const measure& by, measure_list& seen) -> result<build_growth> {
    growth_collector collector{by};
    read_options options;
    options.with_totals = false;
    options.on_process = [&](const profile& one) {
      collector.add(one);
      seen.add(one);
    };
    const result<profile> all = read_some(inputs, options);
    if (!all)
      return failure{all.error()};
    if (all->processes.empty())
      return failure{"there is no recording or trace, only jobs"};
    build_growth found = collector.finish();
    found.warnings = all->warnings;
    return found;
  });
}

} // namespace phasetrace::cli
