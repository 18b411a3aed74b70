#include "collector.hpp"

#include "fit.hpp"
#include "import/import.hpp"

#include <atomic>

namespace phasetrace::cli {
namespace {

void sort_and_fit(phase_growth& phase) {
  std::sort(phase.points.begin(), phase.points.end(), [](const growth_point& a, const growth_point& b) {
    return a.cost != b.cost ? a.cost > b.cost : std::tie(a.subject, a.size) < std::tie(b.subject, b.size);
  });
  for (const growth_point& point : phase.points) {
    phase.total += point.cost;
    phase.wall_ns += std::round(point.wall_ns);
  }
  fit_growth(phase);
}

} // namespace

std::string_view growth_collector::metric_name() const {
  return by_.is_wall() || by_.is_count() ? std::string_view{} : by_.metric_name();
}

void growth_collector::on_process(const process_info& /*process*/,
                                  const std::vector<detail::process_share>& shares) {
  for (const detail::process_share& share : shares) {
    if (share.sized_count == 0 || share.subject.empty())
      continue;
    const double size = static_cast<double>(share.size_sum) / static_cast<double>(share.sized_count);
    if (share.totals.incomplete != 0 && size > unfinished_[share.phase].size)
      unfinished_[share.phase] = {share.subject, size};
    // A call that never ended has no cost to fit, and nothing grows from a size of 0.
    const double cost = by_.is_wall()    ? static_cast<double>(share.totals.total_ns)
                        : by_.is_count() ? static_cast<double>(share.totals.count)
                                         : share.metric_total;
    if (size <= 0 || share.totals.count == 0 || cost <= 0 || share.totals.incomplete != 0)
      continue;
    filling_.push_back({share.row,
                        share.phase,
                        {share.subject, size, static_cast<double>(share.totals.count), cost,
                         static_cast<double>(share.totals.total_ns)}});
  }
  constexpr std::size_t batch_size = 16'384;
  if (filling_.size() < batch_size)
    return;
  wait_for_batch();
  std::swap(filling_, adding_);
  filling_.clear();
  added_ = std::async([this] { points_.add(adding_); });
}

void growth_collector::wait_for_batch() {
  if (added_.valid())
    added_.get();
}

build_growth growth_collector::finish(const profile& all) {
  build_growth found;
  found.by = by_;
  wait_for_batch();
  points_.add(filling_);
  std::map<std::string_view, std::vector<growth_point>> means = std::exchange(points_, {}).take_means();
  for (const phase_row& row : all.phases)
    if (means.count(row.name) == 0)
      found.phases_without_sizes.push_back(row.name);
  std::sort(found.phases_without_sizes.begin(), found.phases_without_sizes.end());
  for (auto& [name, points] : means) {
    phase_growth& phase = found.phases.emplace_back();
    phase.name = name;
    phase.points = std::move(points);
    if (const auto cut = unfinished_.find(name); cut != unfinished_.end() && cut->second.size > 0)
      phase.unfinished = cut->second;
  }
  std::atomic<std::size_t> next = 0;
  const auto fit_the_rest = [&] {
    for (std::size_t at = next++; at < found.phases.size(); at = next++)
      sort_and_fit(found.phases[at]);
  };
  std::future<void> helper = std::async(fit_the_rest);
  fit_the_rest();
  helper.get();
  const auto rank = [](const phase_growth& phase) {
    return std::tuple{phase.fit && phase.fit->exponential, phase.fit && phase.fit->is_superlinear,
                      phase.fit.has_value(), phase.total};
  };
  std::stable_sort(found.phases.begin(), found.phases.end(),
                   [&](const phase_growth& a, const phase_growth& b) { return rank(a) > rank(b); });
  found.text_storage = all.text_storage;
  return found;
}

result<build_growth> measure_growth(const input_set& inputs, std::string_view metric) {
  return read_in_measure(metric, [&](const measure& by, measure_list& seen) -> result<build_growth> {
    growth_collector collector{by};
    const result<profile> all = read_some(inputs, totals_alone(), by, &collector);
    if (!all)
      return failure{all.error()};
    if (all->processes.empty())
      return failure{"there is no recording or trace, only jobs"};
    seen.add(*all);
    build_growth found = collector.finish(*all);
    found.warnings = all->warnings;
    return found;
  });
}

} // namespace phasetrace::cli
