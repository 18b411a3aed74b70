#include "counts.hpp"

#include <phasetrace/analysis/model/series_sums.hpp>

#include <algorithm>
#include <cmath>

namespace phasetrace::cli {

void count_comparator::add_figure(run_index place, figure_key key, number value) {
  std::get<1>(key) = texts_[texts_.intern(std::get<1>(key))];
  both<std::vector<number>>& values = figures_[key];
  for (const std::size_t each : {base_side, new_side})
    values[each].resize(runs_[each]);
  values[place.side][place.run] += value;
}

void count_comparator::add_run(run_index place, const profile& run) {
  // Noise decides whether a short event appears in clang's trace, but clang's own counts are exact.
  for (const auto& [name, count] : run.build.outermost_calls)
    add_figure(place, {"phase", name, "count"}, count);
  for (const phase_row& row : run.phases)
    if (run.build.outermost_calls.count(row.name) == 0)
      add_figure(place, {"phase", row.name, "count"}, row.count);
  for (const auto& [kind, rows] : {std::pair{"event", &run.events},
                                   {"duration", &run.durations},
                                   {"time_span", &run.time_spans},
                                   {"scalar", &run.scalars}})
    for (const series_row& row : *rows)
      add_figure(place, {kind, row.name, "count"}, row.count);
  for (const series_row& row : run.scalars) {
    add_figure(place, {"scalar", row.name, "sum"}, row.sum);
    add_figure(place, {"scalar", row.name, "min"}, row.min);
    add_figure(place, {"scalar", row.name, "max"}, row.max);
  }
  // Skip the measures that the library records itself. `--metric` compares those, and most of them are noisy.
  for (const phase_row& row : run.phases)
    for (const metric& each : row.metrics)
      if (each.role != attribute_role::property && each.measured == detail::measure::none)
        add_figure(place, {"metric", each.name, "sum"}, each.self);
}

std::vector<count_change> count_comparator::finish() const {
  // A sum of doubles depends, in its last digits, on the order in which the processes were added.
  const auto is_below = [](const number& a, const number& b) {
    return a.is_integer() && b.is_integer() ? a.as_integer() < b.as_integer()
                                            : b.as_double() - a.as_double() > 1e-13 * std::abs(a.as_double());
  };
  std::vector<count_change> changed;
  for (const auto& [key, values] : figures_) {
    count_change row{std::get<0>(key), std::get<1>(key), std::get<2>(key), {}, false};
    for (const std::size_t side : {base_side, new_side}) {
      const auto [least, most] =
          std::minmax_element(values[side].begin(), values[side].end(), detail::is_less);
      row.values[side] = {*least, *most};
    }
    const auto& [before, after] = row.values;
    row.differs = is_below(before.most, after.least) || is_below(after.most, before.least);
    if (row.differs || is_below(before.least, before.most) || is_below(after.least, after.most))
      changed.push_back(row);
  }
  const auto moved = [](const count_change& row) {
    const double before = row.values[base_side].most, after = row.values[new_side].most;
    return std::pair{row.differs,
                     row.differs ? std::abs(after - before) / (std::abs(after) + std::abs(before)) : 0};
  };
  std::stable_sort(changed.begin(), changed.end(),
                   [&](const count_change& a, const count_change& b) { return moved(a) > moved(b); });
  return changed;
}

} // namespace phasetrace::cli
