#include "build_changes.hpp"

#include <phasetrace/analysis/model/build_costs.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace phasetrace::cli {
namespace {

/// The probability of a false alarm in each list.
constexpr double list_risk = 0.002;

double moved(const both<double>& values) { return values[new_side] - values[base_side]; }

/// The last `parts` components of a path, or the whole path if it has fewer.
std::string_view end_of_path(std::string_view path, std::size_t parts) {
  std::size_t start = path.size();
  for (; parts != 0 && start != 0 && start != std::string_view::npos; --parts)
    start = path.rfind('/', start - 1);
  return path.substr(start == std::string_view::npos ? 0 : start + 1);
}

/// Counts are exact even in one run. So if a row's count changed greatly, in the same direction as its cost,
/// the count is given as the cause.
void explain_by_count(std::vector<row_change>& rows, double least_certain) {
  constexpr double least_share = 0.1;
  for (row_change& row : rows) {
    const double calls = moved(row.calls);
    const bool is_large =
        std::abs(calls) >= least_share * row.calls[base_side] && std::abs(row.growth()) >= least_certain;
    if (calls * row.growth() > 0 && row.outcome != verdict::same && (is_large || row.is_flagged()))
      row.why = cause::calls;
  }
}

} // namespace

void build_comparator::add_run(run_index place, const profile& run) {
  const auto add = [&](tally& sums, std::int64_t total, std::int64_t self, std::uint64_t count) {
    const double amount = detail::amount_in(run, total).as_double();
    sums.amount[place.side][place.run] += amount;
    sums.total[place.side] += amount;
    sums.self[place.side] += detail::amount_in(run, self).as_double();
    sums.calls[place.side] += static_cast<double>(count);
  };
  for (const header_row& row : run.build.headers) {
    add(headers_.of(row.name), row.total_ns, row.self_ns, row.count);
    for (const include_chain& chain : row.chains) {
      add(includes_.of(row.name, chain.through.empty() ? std::string_view{} : chain.through.back()),
          chain.total_ns, 0, chain.count);
      if (chain.through.empty())
        direct_includers_[texts_.intern(row.name)][place.side] = texts_.intern(chain.example_file);
    }
  }
  for (const template_row& row : run.build.template_families)
    add(templates_.of(row.name), row.total_ns, row.self_ns, row.count);
  for (const compiled_file& row : run.build.files)
    add(files_.of(row.name), row.total_ns, row.total_ns, 1);
  const detail::build_costs costs = detail::build_costs_of(run);
  for (const detail::function_cost& row : costs.functions)
    add(functions_.of(row.name), row.total_ns, row.total_ns, 1);
}

renaming build_comparator::match_paths() const {
  constexpr std::size_t most_parts = 12;
  both<std::set<detail::text_id>> unmatched;
  for (const tallies* list : {&headers_, &files_})
    for (const auto& [names, sums] : list->rows())
      if (sums.calls[base_side] == 0 || sums.calls[new_side] == 0)
        unmatched[sums.calls[base_side] != 0 ? base_side : new_side].insert(names.first);
  renaming found;
  for (std::size_t parts = most_parts; parts != 0; --parts) {
    std::map<std::string_view, both<std::vector<detail::text_id>>> by_end;
    for (const std::size_t side : {base_side, new_side})
      for (const detail::text_id path : unmatched[side])
        by_end[end_of_path(texts_[path], parts)][side].push_back(path);
    for (const auto& [end, paths] : by_end) {
      if (paths[base_side].size() != 1 || paths[new_side].size() != 1)
        continue;
      found[paths[base_side][0]] = paths[new_side][0];
      unmatched[base_side].erase(paths[base_side][0]);
      unmatched[new_side].erase(paths[new_side][0]);
    }
  }
  return found;
}

/// Keeps only the headers that caused a change. One new #include changes the total of every header on the way
/// to it, and brings in dozens more headers, but only the header that it names is the cause. So a header is
/// kept in two cases:
///
/// - It is parsed more or less often, and not merely because its includer is.
/// - It is parsed equally often, and most of its change is in its own text.
std::vector<row_change> build_comparator::causes_among(const std::vector<row_change>& headers,
                                                       const std::vector<row_change>& includes) const {
  std::map<std::string_view, const row_change*> by_name;
  for (const row_change& row : headers)
    by_name[row.name] = &row;
  std::map<std::string_view, std::vector<const row_change*>> ways_in;
  for (const row_change& row : includes)
    ways_in[row.name].push_back(&row);
  std::vector<row_change> causes;
  for (const row_change& row : headers) {
    const double direction = moved(row.calls);
    if (row.growth() == 0 || (direction == 0 && moved(row.self) / row.growth() < 0.5))
      continue;
    const std::size_t side = direction < 0 ? base_side : new_side, other = base_side + new_side - side;
    const auto follows_includer = [&](const row_change& include) {
      const auto includer = by_name.find(include.subject);
      return includer != by_name.end() && moved(includer->second->calls) * direction > 0 &&
             (include.calls[other] > 0 || includer->second->calls[other] == 0 ||
              std::abs(moved(include.calls)) <= std::abs(moved(includer->second->calls)));
    };
    const row_change* best = nullptr;
    for (const row_change* include : ways_in.at(row.name))
      if (best == nullptr &&
          (direction == 0 ? include->calls[side] > 0
                          : (moved(include->calls) * direction > 0 && !follows_includer(*include))))
        best = include;
    if (best == nullptr)
      continue;
    causes.push_back(row);
    causes.back().subject = best->subject;
    // Name an example source file only if it must be relevant. If source files include the header on both
    // sides, the example may not be a file that changed.
    if (best->subject.empty() && (direction == 0 || best->calls[other] == 0))
      causes.back().subject = texts_[direct_includers_.at(texts_.intern(row.name))[side]];
  }
  return causes;
}

void build_comparator::finish(const renaming& names, const judging& rules, double least_certain,
                              comparison& found) {
  for (tallies* list : {&headers_, &includes_, &files_})
    list->rename(names);
  for (const auto& [before, after] : names)
    if (const auto known = direct_includers_.find(before); known != direct_includers_.end())
      direct_includers_[after][base_side] = known->second[base_side];
  found.headers = causes_among(headers_.judge(list_risk, rules), includes_.judge(list_risk, rules));
  found.templates = templates_.judge(list_risk, rules);
  found.files = files_.judge(list_risk, rules);
  found.functions = functions_.judge(list_risk, rules);
  for (std::vector<row_change>* rows : {&found.headers, &found.templates, &found.files, &found.functions})
    explain_by_count(*rows, least_certain);
}

} // namespace phasetrace::cli
