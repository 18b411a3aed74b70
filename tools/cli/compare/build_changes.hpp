// Comparing the headers, templates, files and functions of two builds, by their total costs.
#pragma once

#include "tallies.hpp"

namespace phasetrace::cli {

class build_comparator {
public:
  /// The pool holds the text of the result.
  build_comparator(both<std::size_t> runs, detail::text_pool& texts)
      : texts_{texts}, headers_{runs, texts}, includes_{runs, texts},
        templates_{runs, texts}, files_{runs, texts}, functions_{runs, texts} {}

  /// The profile is in the measure that is compared.
  void add_run(run_place place, const profile& run);

  /// The two sides may be checkouts in different folders.
  renaming match_paths() const;

  /// Call once. A change in how often a row came up is certain only if it moves the cost by `least_certain`.
  void finish(const renaming& names, const judging& rules, double least_certain, comparison& found);

private:
  std::vector<row_change> causes_among(const std::vector<row_change>& headers,
                                       const std::vector<row_change>& includes) const;

  detail::text_pool& texts_;
  /// A row of `includes_` is a header, with the header that includes it as its subject, or none.
  tallies headers_, includes_, templates_, files_, functions_;
  /// For a header that source files include directly, one of those.
  std::map<detail::text_id, both<detail::text_id>> direct_includers_;
};

} // namespace phasetrace::cli
