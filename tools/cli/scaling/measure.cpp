#include "measure.hpp"

#include "compare/statistics.hpp"
#include "fit.hpp"
#include "import/import.hpp"

namespace phasetrace::cli {

void growth_collector::add(const profile& process) {
  for (const phase_row& row : process.phases)
    phases_[(*texts_)[texts_->intern(row.name)]];
  for (const subject_row& row : process.subjects) {
    // A call that never ended has no time to fit, and nothing grows from a size of 0.
    if (row.sized_count == 0 || row.size_sum <= 0 || row.total_ns <= 0 || row.incomplete != 0)
      continue;
    const double size = *row.mean_size();
    point_sums& sums = phases_.at(row.phase)[{texts_->intern(row.subject), size}];
    sums.calls += static_cast<double>(row.count);
    sums.total_ns += static_cast<double>(row.total_ns);
    ++sums.processes;
  }
}

build_growth growth_collector::finish() {
  build_growth found;
  for (const auto& [name, points] : phases_) {
    if (points.empty()) {
      found.phases_without_sizes.push_back(name);
      continue;
    }
    phase_growth& phase = found.phases.emplace_back();
    phase.name = name;
    for (const auto& [key, sums] : points) {
      phase.points.push_back(
          {(*texts_)[key.first], key.second, sums.calls / sums.processes, sums.total_ns / sums.processes});
      detail::add_capped(phase.total_ns, whole_ns(phase.points.back().total_ns));
    }
    std::sort(phase.points.begin(), phase.points.end(), [](const growth_point& a, const growth_point& b) {
      return std::tie(b.total_ns, a.subject, a.size) < std::tie(a.total_ns, b.subject, b.size);
    });
    fit_growth(phase);
  }
  const auto rank = [](const phase_growth& phase) {
    return std::tuple{phase.fit && phase.fit->is_superlinear, phase.fit.has_value(), phase.total_ns};
  };
  std::stable_sort(found.phases.begin(), found.phases.end(),
                   [&](const phase_growth& a, const phase_growth& b) { return rank(a) > rank(b); });
  found.text_storage = texts_;
  return found;
}

result<build_growth> measure_growth(const std::vector<std::string>& paths) {
  const result<detail::input_listing> listing = detail::find_inputs(paths, true);
  if (!listing)
    return failure{listing.error()};
  growth_collector collector;
  read_options options;
  options.with_totals = false;
  options.on_process = [&collector](const profile& one) { collector.add(one); };
  const result<profile> all = read_some(*listing, options);
  if (!all)
    return failure{all.error()};
  if (all->processes.empty())
    return failure{"there is no recording or trace, only jobs"};
  build_growth found = collector.finish();
  found.warnings = all->warnings;
  return found;
}

} // namespace phasetrace::cli
