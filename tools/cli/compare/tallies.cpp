#include "tallies.hpp"

#include "drift.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace phasetrace::cli {

tally& tallies::of(std::string_view name, std::string_view subject) {
  const auto [place, is_new] = rows_.try_emplace({texts_.intern(name), texts_.intern(subject)});
  if (is_new)
    place->second.amount = {std::vector<double>(runs_[base_side]), std::vector<double>(runs_[new_side])};
  return place->second;
}

void tallies::rename(const renaming& names) {
  const auto renamed = [&names](detail::text_id id) {
    const auto found = names.find(id);
    return found != names.end() ? found->second : id;
  };
  for (auto row = rows_.begin(); row != rows_.end();) {
    const key wanted{renamed(row->first.first), renamed(row->first.second)};
    if (wanted == row->first) {
      ++row;
      continue;
    }
    const tally& from = row->second;
    tally& into = of(texts_[wanted.first], texts_[wanted.second]);
    for (const std::size_t side : {base_side, new_side}) {
      for (std::size_t run = 0; run < runs_[side]; ++run)
        into.amount[side][run] += from.amount[side][run];
      for (const auto sum : {&tally::self, &tally::total, &tally::self_ns, &tally::total_ns, &tally::calls,
                             &tally::sized_calls, &tally::size_sum})
        (into.*sum)[side] += (from.*sum)[side];
    }
    row = rows_.erase(row);
  }
}

std::vector<row_change> tallies::judge(double risk, const judging& rules) {
  std::vector<run_values> family;
  family.reserve(rows_.size());
  for (auto& [names, sums] : rows_)
    family.push_back(std::move(sums.amount));
  std::vector<judged_change> changes = judge_together(family, risk, rules);
  if (rules.drift_risk > 0)
    flag_despite_drift(family, rules.drift_risk, changes);
  std::vector<row_change> judged;
  for (const auto& [names, sums] : rows_) {
    row_change row{changes[judged.size()], texts_[names.first], texts_[names.second]};
    const both<double>& by_clang = sums.calls_counted_by_clang;
    const both<double>& calls = by_clang[base_side] > 0 && by_clang[new_side] > 0 ? by_clang : sums.calls;
    for (const std::size_t side : {base_side, new_side}) {
      const auto runs = static_cast<double>(runs_[side]);
      row.self[side] = sums.self[side] / runs;
      row.total[side] = sums.total[side] / runs;
      row.self_ns[side] = sums.self_ns[side] / runs;
      row.total_ns[side] = sums.total_ns[side] / runs;
      row.calls[side] = calls[side] / runs;
      row.size[side] = sums.sized_calls[side] > 0 ? sums.size_sum[side] / sums.sized_calls[side] : -1;
    }
    judged.push_back(row);
  }
  std::sort(judged.begin(), judged.end(), [](const row_change& a, const row_change& b) {
    return std::tuple{std::abs(b.growth()), a.name, a.subject} <
           std::tuple{std::abs(a.growth()), b.name, b.subject};
  });
  return judged;
}

} // namespace phasetrace::cli
