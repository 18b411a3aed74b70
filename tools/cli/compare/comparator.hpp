// Comparing runs of the same jobs.
#pragma once

#include "build_changes.hpp"
#include "counts.hpp"
#include "tallies.hpp"

namespace phasetrace::cli {

/// It keeps only what it needs of each profile, so that only one profile has to be in memory at a time.
class comparator {
public:
  /// `runs` is the number of runs that each side will get, which is at least one.
  explicit comparator(both<std::size_t> runs, measure by = {});

  /// The profile must have been read in the comparator's measure.
  void add_run(std::size_t side, profile run);
  /// Call once. It fills in everything except the fields about jobs, the caveats and the advice.
  comparison finish();

private:
  void add_phases(run_index place, const profile& run);
  void add_paths(std::size_t side, const std::vector<tree_node>& nodes, std::vector<path_change>& paths);
  judging rules_for_runs() const;

  both<std::size_t> runs_, added_{};
  measure by_;
  std::shared_ptr<detail::text_pool> texts_ = std::make_shared<detail::text_pool>();
  run_values total_;
  both<double> total_ns_{};
  both<std::vector<std::string>> run_names_;
  tallies phases_{runs_, *texts_}, subjects_{runs_, *texts_};
  count_comparator counts_{runs_, *texts_};
  build_comparator build_{runs_, *texts_};
  std::vector<path_change> tree_;
  bool is_thinned_ = false;
};

} // namespace phasetrace::cli
