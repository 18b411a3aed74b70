#include "collector.hpp"

#include "fit.hpp"
#include "import/import.hpp"

namespace phasetrace::cli {

std::string_view growth_collector::metric_name() const {
  return by_.is_wall() || by_.is_count() ? std::string_view{} : by_.metric_name();
}

growth_collector::point_sums& growth_collector::point_for(const detail::process_share& share, double size) {
  if (share.row >= first_points_.size())
    first_points_.resize(2 * std::size_t{share.row} + 1, none);
  const auto next = static_cast<std::uint32_t>(points_.size());
  std::uint32_t& first = first_points_[share.row];
  first = first != none ? first : next;
  const std::uint32_t at =
      first == next || points_[first].point.size == size
          ? first
          : further_points_.find_or_add(
                detail::hash_pair(share.row, std::hash<double>{}(size)), next, [&](std::uint32_t known) {
                  return points_[known].row == share.row && points_[known].point.size == size;
                });
  if (at == next)
    points_.push_back({{share.subject, size},
                       first != next
                           ? points_[first].phase
                           : phase_numbers_.try_emplace(share.phase, phase_numbers_.size()).first->second,
                       share.row});
  return points_[at];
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
    point_sums& sums = point_for(share, size);
    sums.point.calls += static_cast<double>(share.totals.count);
    sums.point.cost += cost;
    sums.point.wall_ns += static_cast<double>(share.totals.total_ns);
    ++sums.processes;
  }
}

build_growth growth_collector::finish(const profile& all) {
  build_growth found;
  found.by = by_;
  std::vector<std::vector<growth_point>> points(phase_numbers_.size());
  for (const auto& [sums, phase, row, count] : std::exchange(points_, {})) {
    const double processes = count;
    points[phase].push_back(
        {sums.subject, sums.size, sums.calls / processes, sums.cost / processes, sums.wall_ns / processes});
  }
  for (const phase_row& row : all.phases)
    if (phase_numbers_.count(row.name) == 0)
      found.phases_without_sizes.push_back(row.name);
  std::sort(found.phases_without_sizes.begin(), found.phases_without_sizes.end());
  for (const auto& [name, number] : phase_numbers_) {
    phase_growth& phase = found.phases.emplace_back();
    phase.name = name;
    phase.points = std::move(points[number]);
    std::sort(phase.points.begin(), phase.points.end(), [](const growth_point& a, const growth_point& b) {
      return a.cost != b.cost ? a.cost > b.cost : std::tie(a.subject, a.size) < std::tie(b.subject, b.size);
    });
    for (const growth_point& point : phase.points) {
      phase.total += point.cost;
      phase.wall_ns += std::round(point.wall_ns);
    }
    fit_growth(phase);
    if (const auto cut = unfinished_.find(name); cut != unfinished_.end() && cut->second.size > 0)
      phase.unfinished = cut->second;
  }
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
