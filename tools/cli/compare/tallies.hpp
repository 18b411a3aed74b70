// Gathering the rows of one list, such as the phases or the headers, over the runs of both sides.
#pragma once

#include "noise.hpp"

#include <phasetrace/analysis/model/text_pool.hpp>

#include <map>

namespace phasetrace::cli {

/// The names of the base's files that the new side has under another path, with that path.
using renaming = std::map<detail::text_id, detail::text_id>;

/// All but the first are sums over the runs of each side.
struct tally {
  /// What is tested.
  run_values amount;
  both<double> self{}, total{}, self_ns{}, total_ns{}, calls{}, sized_calls{}, size_sum{},
      calls_counted_by_clang{};
};

class tallies {
public:
  /// A name and a subject, which is often empty.
  using key = std::pair<detail::text_id, detail::text_id>;

  tallies(both<std::size_t> runs, detail::text_pool& texts) : runs_{runs}, texts_{texts} {}

  tally& of(std::string_view name, std::string_view subject = {});
  const std::map<key, tally>& rows() const noexcept { return rows_; }
  /// Of the names and of the subjects.
  void rename(const renaming& names);

  /// The largest change first, with no cause yet. It takes the amounts.
  std::vector<row_change> judge(double risk, const judging& rules);

private:
  both<std::size_t> runs_;
  detail::text_pool& texts_;
  std::map<key, tally> rows_;
};

} // namespace phasetrace::cli
