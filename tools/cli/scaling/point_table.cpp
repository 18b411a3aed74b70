#include "point_table.hpp"

namespace phasetrace::cli {

point_table::location point_table::add_point(std::uint32_t phase, const growth_point& seen) {
  phases_[phase].points.push_back({seen.subject, seen.size});
  phases_[phase].processes.push_back(0);
  return {phase, static_cast<std::uint32_t>(phases_[phase].points.size() - 1)};
}

point_table::location point_table::locate(const observation& seen) {
  if (seen.row >= first_points_.size())
    first_points_.resize(2 * std::size_t{seen.row} + 1);
  location& first = first_points_[seen.row];
  if (first.phase == none) {
    const std::uint32_t phase = phase_numbers_.of(seen.phase);
    if (phase == phases_.size())
      phases_.emplace_back().name = seen.phase;
    first = add_point(phase, seen.point);
  }
  if (point_at(first).size == seen.point.size)
    return first;
  const auto next = static_cast<std::uint32_t>(further_points_.size());
  const std::uint32_t at = further_index_.find_or_add(
      detail::hash_pair(seen.row, std::hash<double>{}(seen.point.size)), next, [&](std::uint32_t known) {
        const auto& [row, point] = further_points_[known];
        return row == seen.row && point_at(point).size == seen.point.size;
      });
  if (at == next)
    further_points_.emplace_back(seen.row, add_point(first.phase, seen.point));
  return further_points_[at].second;
}

void point_table::add(const std::vector<observation>& batch) {
  for (const observation& seen : batch) {
    const location found = locate(seen);
    growth_point& sums = point_at(found);
    sums.calls += seen.point.calls;
    sums.cost += seen.point.cost;
    sums.wall_ns += seen.point.wall_ns;
    ++phases_[found.phase].processes[found.index];
  }
}

std::map<std::string_view, std::vector<growth_point>> point_table::take_means() {
  std::map<std::string_view, std::vector<growth_point>> means;
  for (auto& [name, points, processes] : phases_) {
    for (std::size_t at = 0; at < points.size(); ++at)
      for (double* sum : {&points[at].calls, &points[at].cost, &points[at].wall_ns})
        *sum /= processes[at];
    means[name] = std::move(points);
  }
  return means;
}

} // namespace phasetrace::cli
