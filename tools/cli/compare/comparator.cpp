#include "comparator.hpp"

#include "import/trace.hpp"

#include <phasetrace/analysis/model/builder.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace phasetrace::cli {
namespace {

// The chances of a false alarm in the total, in any phase, and in any subject. Together they are below 5%.
constexpr double total_risk = 0.02, phase_risk = 0.01, subject_risk = 0.01;
constexpr double negligible_share = 1e-4;

/// Time is calls times size times the time per unit. Work is blamed once it explains 30% of the change,
/// since a phase that is worse than linear loses more time than its input grows.
cause cause_of(const phase_change& row) {
  if (row.lost_ns() == 0)
    return cause::unknown;
  if (row.calls[base_side] == 0 || row.calls[new_side] == 0)
    return cause::calls;
  const auto growth = [](both<double> values) {
    return values[base_side] > 0 && values[new_side] > 0 ? std::log(values[new_side] / values[base_side]) : 0;
  };
  const double whole = growth(row.ns);
  const double of_calls = whole != 0 ? growth(row.calls) / whole : 0,
               of_size = whole != 0 ? growth(row.size) / whole : 0;
  // With much noise, the estimate may overshoot a change that the work explains in full.
  const double least =
      row.is_flagged() && row.bounds ? std::log1p(whole > 0 ? row.bounds->low : row.bounds->high) / whole : 1;
  if (of_calls + of_size >= std::clamp(least, 0.1, 0.3))
    return of_calls >= of_size ? cause::calls : cause::input_size;
  // Counts and sizes are exact even in one run. The time per unit is not.
  return row.is_flagged() ? cause::time_per_unit : cause::unknown;
}

} // namespace

timings comparator::no_timings() const {
  return {std::vector<double>(runs_[base_side]), std::vector<double>(runs_[new_side])};
}

comparator::tally& comparator::tally_of(tallies& rows, std::string_view name, std::string_view subject) {
  const auto [place, is_new] = rows.try_emplace({texts_->intern(name), texts_->intern(subject)});
  if (is_new)
    place->second.self_ns = no_timings();
  return place->second;
}

void comparator::add_run(std::size_t side, const profile& run) {
  total_[side].at(added_[side]) = static_cast<double>(detail::working_ns(run));
  is_thinned_ |= std::find(run.notes.begin(), run.notes.end(), thinning_note) != run.notes.end();
  add_times(side, run);
  add_figures(side, run);
  add_paths(side, run.tree, tree_, true);
  ++added_[side];
}

void comparator::add_times(std::size_t side, const profile& run) {
  const auto add = [&](tally& sums, const phase_totals& row) {
    sums.self_ns[side][added_[side]] = static_cast<double>(row.self_ns);
    sums.total_ns[side] += static_cast<double>(row.total_ns);
    sums.calls[side] += static_cast<double>(row.count);
  };
  // Newer clangs put headers on a track of their own, where the profile gives them no self time.
  const auto is_headers = [&run](std::string_view phase) {
    return phase == "Source" && !run.build.headers.empty();
  };
  for (const header_row& row : run.build.headers)
    add(tally_of(subjects_, "Source", row.name), {row.count, row.total_ns, row.self_ns, 0});
  for (const phase_row& row : run.phases)
    add(tally_of(phases_, row.name, {}),
        {row.count, row.total_ns,
         is_headers(row.name) && row.self_ns == 0 ? row.total_ns : detail::working_ns(row), 0});
  for (const subject_row& row : run.subjects) {
    if (is_headers(row.phase))
      continue;
    tally& own = tally_of(subjects_, row.phase, row.subject);
    add(own, {row.count, row.total_ns, detail::working_ns(row), 0});
    for (tally* sums : {&own, &tally_of(phases_, row.phase, {})}) {
      sums->sized_calls[side] += static_cast<double>(row.sized_count);
      sums->size_sum[side] += static_cast<double>(row.size_sum);
    }
  }
  for (const auto& [name, count] : run.build.outermost_calls)
    tally_of(phases_, name, {}).calls_counted_by_clang[side] += static_cast<double>(count);
}

void comparator::add_figure(std::size_t side, figure_key key, number value) {
  std::get<1>(key) = kept(std::get<1>(key));
  both<std::vector<number>>& values = figures_[key];
  for (const std::size_t each : {base_side, new_side})
    values[each].resize(runs_[each]);
  values[side][added_[side]] += value;
}

void comparator::add_figures(std::size_t side, const profile& run) {
  // Whether a short event reaches clang's trace depends on the noise, but its own counts are exact.
  for (const auto& [name, count] : run.build.outermost_calls)
    add_figure(side, {"phase", name, "count"}, count);
  for (const phase_row& row : run.phases)
    if (run.build.outermost_calls.count(row.name) == 0)
      add_figure(side, {"phase", row.name, "count"}, row.count);
  for (const auto& [kind, rows] : {std::pair{"event", &run.events},
                                   {"duration", &run.durations},
                                   {"time_span", &run.time_spans},
                                   {"scalar", &run.scalars}})
    for (const series_row& row : *rows)
      add_figure(side, {kind, row.name, "count"}, row.count);
  for (const series_row& row : run.scalars) {
    add_figure(side, {"scalar", row.name, "sum"}, row.sum);
    add_figure(side, {"scalar", row.name, "min"}, row.min);
    add_figure(side, {"scalar", row.name, "max"}, row.max);
  }
}

void comparator::add_paths(std::size_t side, const std::vector<tree_node>& nodes,
                           std::vector<path_change>& paths, bool are_roots) {
  const auto runs = static_cast<double>(runs_[side]);
  const auto known = static_cast<std::ptrdiff_t>(paths.size());
  for (const tree_node& node : nodes) {
    auto path =
        std::lower_bound(paths.begin(), paths.begin() + known, node.name,
                         [](const path_change& each, std::string_view name) { return each.name < name; });
    if (path == paths.begin() + known || path->name != node.name)
      path = paths.insert(paths.end(), {kept(node.name), {}, {}, {}, {}});
    path->total_ns[side] += static_cast<double>(node.total_ns) / runs;
    path->self_ns[side] += static_cast<double>(node.self_ns) / runs;
    path->calls[side] += static_cast<double>(node.count) / runs;
    for (const metric& each : node.metrics)
      if (each.role == attribute_role::own_metric ||
          (are_roots && each.role == attribute_role::summed_metric))
        add_figure(side, {"metric", each.name, "sum"}, each.value.as_number());
    add_paths(side, node.children, path->children, false);
  }
  if (paths.begin() + known != paths.end())
    std::sort(paths.begin(), paths.end(),
              [](const path_change& a, const path_change& b) { return a.name < b.name; });
}

std::vector<phase_change> comparator::judge(tallies& rows, double risk, double negligible_ns) const {
  std::vector<timings> family;
  for (auto& [key, sums] : rows)
    family.push_back(std::move(sums.self_ns));
  const std::vector<time_change> changes = judge_together(family, risk, negligible_ns);
  std::vector<phase_change> judged;
  for (const auto& [key, sums] : rows) {
    phase_change row{changes[judged.size()], (*texts_)[key.first], (*texts_)[key.second]};
    const both<double>& by_clang = sums.calls_counted_by_clang;
    const both<double>& calls = by_clang[base_side] > 0 && by_clang[new_side] > 0 ? by_clang : sums.calls;
    for (const std::size_t side : {base_side, new_side}) {
      const auto runs = static_cast<double>(runs_[side]);
      row.total_ns[side] = sums.total_ns[side] / runs;
      row.calls[side] = calls[side] / runs;
      row.size[side] = sums.sized_calls[side] > 0 ? sums.size_sum[side] / sums.sized_calls[side] : -1;
    }
    row.why = row.outcome == verdict::same ? cause::unknown : cause_of(row);
    judged.push_back(row);
  }
  std::sort(judged.begin(), judged.end(), [](const phase_change& a, const phase_change& b) {
    return std::tuple{std::abs(b.lost_ns()), a.name, a.subject} <
           std::tuple{std::abs(a.lost_ns()), b.name, b.subject};
  });
  return judged;
}

std::vector<count_change> comparator::changed_figures() const {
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

std::string comparator::advice_on_total(const time_change& total) const {
  if (runs_[base_side] + runs_[new_side] < 3)
    return "one run a side cannot show the noise; repeat each side five times";
  const double wanted =
      std::max(std::abs(total.change.value_or(0)), same_margin - std::abs(total.change.value_or(0)));
  const std::optional<std::size_t> runs = runs_needed(total_, total_risk, wanted);
  return runs ? fmt::format("the noise hides the total's change; about {} runs a side, or a quieter machine, "
                            "should settle it",
                            *runs)
              : "the noise hides the total's change; use a quieter machine";
}

comparison comparator::finish() {
  comparison found;
  found.runs = runs_;
  found.total = judge_together({total_}, total_risk, 0)[0];
  found.outcome = found.total.outcome;
  const double negligible_ns = negligible_share * found.total.ns[base_side];
  found.phases = judge(phases_, phase_risk, negligible_ns);
  found.subjects = judge(subjects_, subject_risk, negligible_ns);
  // Clang's own counts are by phase. For a subject, a call that crosses the granularity looks like a new one.
  for (phase_change& row : found.subjects)
    row.why = is_thinned_ && row.why == cause::calls ? cause::unknown : row.why;
  found.counts = changed_figures();
  found.tree = std::move(tree_);
  if (found.outcome == verdict::inconclusive)
    found.advice.push_back(advice_on_total(found.total));
  if (is_thinned_)
    found.advice.emplace_back(
        "clang left out short events, so time may only seem to move between a phase and its parent; "
        "-ftime-trace-granularity=0 keeps all");
  found.text_storage = texts_;
  return found;
}

} // namespace phasetrace::cli
