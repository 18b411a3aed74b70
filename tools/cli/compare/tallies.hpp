// Gathering the rows of one list, such as the phases or the headers, over the runs of both sides.
#pragma once

#include "noise.hpp"

#include <phasetrace/analysis/model/text_pool.hpp>

#include <map>

namespace phasetrace::cli {

/// Maps each of the base's paths to the new side's path for the same file, where the two differ.
using renaming = std::map<detail::text_id, detail::text_id>;

/// Every member but `amount` is a sum over the runs of each side.
struct tally {
  /// The amount in each run, which is what is tested.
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
  /// Renames both names and subjects, and merges rows that then have the same key.
  void rename(const renaming& names);

  /// Returns the rows with the largest change first, and with no cause filled in. It moves the amounts out of
  /// the tallies, so call it once.
  std::vector<row_change> judge(double risk, const judging& rules);

private:
  both<std::size_t> runs_;
  detail::text_pool& texts_;
  std::map<key, tally> rows_;
};

} // namespace phasetrace::cli
