// Comparing the counts of phases and bus events, scalars, and the sums of metrics, exactly.
#pragma once

#include "comparison.hpp"

#include <phasetrace/analysis/model/text_pool.hpp>

#include <map>
#include <tuple>

namespace phasetrace::cli {

class count_comparator {
public:
  /// The result's text is stored in `texts`.
  count_comparator(both<std::size_t> runs, detail::text_pool& texts) : runs_{runs}, texts_{texts} {}

  void add_run(run_index place, const profile& run);
  /// The rows that differ between the sides come first, sorted by the size of the change.
  std::vector<count_change> finish() const;

private:
  /// The kind, name and figure.
  using figure_key = std::tuple<std::string_view, std::string_view, std::string_view>;

  void add_figure(run_index place, figure_key key, number value);

  both<std::size_t> runs_;
  detail::text_pool& texts_;
  std::map<figure_key, both<std::vector<number>>> figures_;
};

} // namespace phasetrace::cli
