// Comparing the headers, templates, files and functions of two builds, by their total costs.
#pragma once

#include "tallies.hpp"

namespace phasetrace::cli {

class build_comparator {
public:
  /// The result's text is stored in `texts`.
  build_comparator(both<std::size_t> runs, detail::text_pool& texts)
      : texts_{texts}, headers_{runs, texts}, includes_{runs, texts},
        templates_{runs, texts}, files_{runs, texts}, functions_{runs, texts} {}

  /// The profile's times must already have been replaced by the measure that is compared.
  void add_run(run_index place, const profile& run);

  /// Pairs up the files that have different paths on the two sides, which may be checkouts in different
  /// folders.
  renaming match_paths() const;

  /// Call once. A change in a row's count is treated as certain only if the cost moves by at least
  /// `least_certain`.
  void finish(const renaming& names, const judging& rules, double least_certain, comparison& found);

private:
  std::vector<row_change> causes_among(const std::vector<row_change>& headers,
                                       const std::vector<row_change>& includes) const;

  detail::text_pool& texts_;
  /// A row of `includes_` is named for a header. Its subject is the header that includes it, or is empty if a
  /// source file does.
  tallies headers_, includes_, templates_, files_, functions_;
  /// For each header that source files include directly, one such source file on each side.
  std::map<detail::text_id, both<detail::text_id>> direct_includers_;
};

} // namespace phasetrace::cli
