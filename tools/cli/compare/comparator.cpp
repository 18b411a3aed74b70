#include "comparator.hpp"

#include "import/trace.hpp"
#include "statistics.hpp"

#include <algorithm>
#include <cmath>

namespace phasetrace::cli {
namespace {

// The probabilities of a false alarm: in the total, in any phase's time, in any phase's ratio to the others,
// and in any subject. Together with those for a build's lists, they add up to less than 5%.
constexpr double total_risk = 0.02, phase_risk = 0.005, ratio_risk = 0.01, subject_risk = 0.005;
/// A thread that is interrupted loses up to `interruption_ns` to cold caches, and waits up to `time_slice_ns`
/// for a core. Among thousands of short subjects, a few suffer that in most runs of one side by chance.
constexpr double interruption_ns = 250e3, time_slice_ns = 5e6;
constexpr double negligible_share = 1e-4;
/// Never advise more runs of a build than this.
constexpr std::size_t most_runs_advised = 30;

/// cost = calls * size * cost per unit. More calls or a larger size is given as the cause once they explain
/// 30% of the change, because a phase that is worse than linear slows down by more than its input grows.
cause cause_of(const row_change& row) {
  if (row.growth() == 0)
    return cause::unknown;
  if (row.calls[base_side] == 0 || row.calls[new_side] == 0)
    return cause::calls;
  const auto ratio = [](both<double> values) {
    return values[base_side] > 0 && values[new_side] > 0 ? std::log(values[new_side] / values[base_side]) : 0;
  };
  const double whole = ratio(row.amount);
  const double of_calls = whole != 0 ? ratio(row.calls) / whole : 0,
               of_size = whole != 0 ? ratio(row.size) / whole : 0;
  // With much noise, the estimated change may be larger than the true change, which calls and size explain in
  // full. So lower the threshold according to the interval.
  const double least =
      row.is_flagged() && row.bounds ? std::log1p(whole > 0 ? row.bounds->low : row.bounds->high) / whole : 1;
  if (of_calls + of_size >= std::clamp(least, 0.1, 0.3))
    return of_calls >= of_size ? cause::calls : cause::input_size;
  // Counts and sizes are exact even in one run. The time per unit is not.
  return row.is_flagged() ? cause::time_per_unit : cause::unknown;
}

/// The row's cost without the time spent waiting.
template <class Row>
amounts work_of(const Row& row, const measure& by) {
  amounts found = by.of(row);
  found.self -= by.is_wall() ? static_cast<double>(row.waiting_ns) : 0;
  return found;
}

} // namespace

comparator::comparator(both<std::size_t> runs, measure by)
    : runs_{runs}, by_{std::move(by)}, total_{std::vector<double>(runs[base_side]),
                                              std::vector<double>(runs[new_side])} {}

void comparator::add_run(std::size_t side, profile run) {
  const run_index place{side, added_[side]++};
  run_names_[side].push_back(run.processes.empty() ? "" : run.processes[0].path);
  total_ns_[side] += static_cast<double>(detail::working_ns(run)) / static_cast<double>(runs_[side]);
  is_thinned_ |= std::find(run.notes.begin(), run.notes.end(), thinning_note) != run.notes.end();
  add_phases(place, run);
  counts_.add_run(place, run);
  add_paths(side, run.tree, tree_);
  if (run.build.files.empty())
    return;
  remeasure(run, by_);
  build_.add_run(place, run);
}

void comparator::add_phases(run_index place, const profile& run) {
  const std::size_t side = place.side;
  const auto add = [&](tally& sums, const auto& row) {
    const amounts work = work_of(row, by_), wall = work_of(row, {});
    sums.amount[side][place.run] = work.self;
    sums.total[side] += work.total;
    sums.self_ns[side] += wall.self;
    sums.total_ns[side] += wall.total;
    sums.calls[side] += static_cast<double>(row.count);
  };
  // Newer clangs put headers on a separate track, where the profile gives them no self time.
  const bool has_header_times = by_.is_wall() && !run.build.headers.empty();
  const auto is_headers = [has_header_times](std::string_view phase) {
    return has_header_times && phase == "Source";
  };
  for (const header_row& row : run.build.headers)
    if (has_header_times)
      add(subjects_.of("Source", row.name), phase_row{{row.count, row.total_ns, row.self_ns, 0}, {}, {}, 0});
  for (phase_row row : run.phases) {
    total_[side][place.run] += work_of(row, by_).self;
    row.self_ns = is_headers(row.name) && row.self_ns == 0 ? row.total_ns : row.self_ns;
    add(phases_.of(row.name), row);
  }
  for (const subject_row& row : run.subjects) {
    if (is_headers(row.phase))
      continue;
    tally& own = subjects_.of(row.phase, row.subject);
    add(own, row);
    for (tally* sums : {&own, &phases_.of(row.phase)}) {
      sums->sized_calls[side] += static_cast<double>(row.sized_count);
      sums->size_sum[side] += static_cast<double>(row.size_sum);
    }
  }
  for (const auto& [name, count] : run.build.outermost_calls)
    phases_.of(name).calls_counted_by_clang[side] += static_cast<double>(count);
}

void comparator::add_paths(std::size_t side, const std::vector<tree_node>& nodes,
                           std::vector<path_change>& paths) {
  const auto runs = static_cast<double>(runs_[side]);
  const auto known = static_cast<std::ptrdiff_t>(paths.size());
  for (const tree_node& node : nodes) {
    auto path =
        std::lower_bound(paths.begin(), paths.begin() + known, node.name,
                         [](const path_change& each, std::string_view name) { return each.name < name; });
    if (path == paths.begin() + known || path->name != node.name)
      path = paths.insert(paths.end(), {(*texts_)[texts_->intern(node.name)]});
    const amounts found = by_.of(node);
    path->total[side] += found.total / runs;
    path->self[side] += found.self / runs;
    path->total_ns[side] += static_cast<double>(node.total_ns) / runs;
    path->self_ns[side] += static_cast<double>(node.self_ns) / runs;
    path->calls[side] += static_cast<double>(node.count) / runs;
    add_paths(side, node.children, path->children);
  }
  if (paths.begin() + known != paths.end())
    std::sort(paths.begin(), paths.end(),
              [](const path_change& a, const path_change& b) { return a.name < b.name; });
}

judging comparator::rules_for_runs() const {
  judging rules;
  // Whether a call appears in clang's trace depends on how long the call took, so a thinned trace is always
  // noisy.
  rules.expected = is_thinned_ ? repeatability::noisy : by_.repeats();
  rules.negligible = negligible_share * std::abs(median_of(total_[base_side]));
  // Linux adds a thread's pages to the process's count in batches of 64.
  rules.resolution = by_.name() == detail::memory_metric ? 64 * 4096 : 0;
  rules.is_noisy = rules.expected == repeatability::noisy || !is_repeated(total_, rules) ||
                   !std::all_of(phases_.rows().begin(), phases_.rows().end(),
                                [&rules](const auto& row) { return is_repeated(row.second.amount, rules); });
  return rules;
}

comparison comparator::finish() {
  const judging rules = rules_for_runs();
  comparison found;
  found.by = by_;
  found.is_noisy = rules.is_noisy;
  found.is_thinned = is_thinned_;
  found.runs = runs_;
  found.total = judge_together({total_}, total_risk, rules)[0];
  found.total_ns = by_.is_wall() ? found.total.amount : total_ns_;
  found.outcome = found.total.outcome;
  const double size = std::abs(found.total.change.value_or(0));
  if (found.outcome == verdict::inconclusive)
    found.runs_needed =
        runs_needed(total_, total_risk, std::max(size, same_margin - size), most_runs_advised);
  const both<std::vector<std::size_t>> odd = odd_runs_of(total_);
  for (const std::size_t side : {base_side, new_side})
    for (const std::size_t run : odd[side])
      found.odd_runs.push_back({{side, run}, run_names_[side][run], total_[side][run]});

  const renaming paths = build_.match_paths();
  subjects_.rename(paths);
  judging for_phases = rules, for_subjects = rules;
  if (by_.kind() == detail::quantity::time) {
    for_phases.drift_risk = ratio_risk;
    const double total = found.total.amount[base_side];
    for_subjects.least_flagged =
        by_.is_wall() ? std::min(time_slice_ns, 0.03 * total) : std::min(interruption_ns, 0.01 * total);
  }
  found.phases = phases_.judge(phase_risk, for_phases);
  found.subjects = subjects_.judge(subject_risk, for_subjects);
  for (std::vector<row_change>* rows : {&found.phases, &found.subjects}) {
    for (row_change& row : *rows) {
      row.self_ns = by_.is_wall() ? row.amount : row.self_ns;
      row.why = row.outcome == verdict::same ? cause::unknown : cause_of(row);
      // Clang's exact counts are only by phase. For a subject, a call that becomes longer than the
      // granularity looks like a new call.
      if (is_thinned_ && rows == &found.subjects && row.why == cause::calls)
        row.why = cause::unknown;
    }
  }
  for (const row_change& row : found.phases)
    ++found.phases_by_verdict[static_cast<std::size_t>(row.outcome)];
  constexpr double share_beyond_thinning = 0.01;
  build_.finish(paths, rules,
                is_thinned_ ? share_beyond_thinning * found.total.amount[base_side] : rules.negligible,
                found);
  found.counts = counts_.finish();
  found.tree = std::move(tree_);
  found.text_storage = texts_;
  return found;
}

} // namespace phasetrace::cli
