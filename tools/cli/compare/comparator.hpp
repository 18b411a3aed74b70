// Comparing runs of the same jobs.
#pragma once

#include "comparison.hpp"
#include "noise.hpp"

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>

#include <map>
#include <tuple>

namespace phasetrace::cli {

/// It keeps what it needs of each profile, so that only one need be in memory at a time.
class comparator {
public:
  /// Each side will get this many runs, and at least one.
  explicit comparator(both<std::size_t> runs) : runs_{runs}, total_{no_timings()} {}

  void add_run(std::size_t side, const profile& run);
  /// Call once. It fills all but the fields about jobs.
  comparison finish();

private:
  /// A phase's calls, or those on one subject.
  struct tally {
    timings self_ns;
    /// Over all the runs of each side.
    both<double> total_ns{}, calls{}, sized_calls{}, size_sum{}, calls_counted_by_clang{};
  };
  using tallies = std::map<std::pair<detail::text_id, detail::text_id>, tally>;
  /// The kind, name and figure.
  using figure_key = std::tuple<std::string_view, std::string_view, std::string_view>;

  timings no_timings() const;
  std::string_view kept(std::string_view text) { return (*texts_)[texts_->intern(text)]; }
  tally& tally_of(tallies& rows, std::string_view name, std::string_view subject);
  void add_times(std::size_t side, const profile& run);
  void add_figure(std::size_t side, figure_key key, number value);
  void add_figures(std::size_t side, const profile& run);
  void add_paths(std::size_t side, const std::vector<tree_node>& nodes, std::vector<path_change>& paths,
                 bool are_roots);
  std::vector<phase_change> judge(tallies& rows, double risk, double negligible_ns) const;
  std::vector<count_change> changed_figures() const;
  std::string advice_on_total(const time_change& total) const;

  both<std::size_t> runs_, added_{};
  std::shared_ptr<detail::text_pool> texts_ = std::make_shared<detail::text_pool>();
  timings total_;
  tallies phases_, subjects_;
  std::map<figure_key, both<std::vector<number>>> figures_;
  std::vector<path_change> tree_;
  bool is_thinned_ = false;
};

} // namespace phasetrace::cli
