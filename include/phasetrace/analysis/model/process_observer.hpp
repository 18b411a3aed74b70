// What each process adds to a profile, for the answers that keep processes apart. It costs far less than a
// profile of each.
#pragma once

#include <phasetrace/analysis/model/metric_sums.hpp>
#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/subject_table.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The calls of one phase on one subject, which may be empty, in one process.
struct process_share {
  /// The same for the same phase and subject in every process, and dense.
  subject_table::row_id row = 0;
  /// Valid as long as the profile.
  std::string_view phase, subject;
  phase_totals totals;
  std::uint64_t sized_count = 0;
  std::int64_t size_sum = 0;
  /// Of the observer's metric, with the inner phases'.
  double metric_total = 0;
};

/// For each process it receives the timeline, if it wants that, and then `on_process`.
class process_observer : public timeline_visitor {
public:
  /// Empty for none.
  virtual std::string_view metric_name() const = 0;
  /// The shortest phase that it wants of this process's timeline, or nothing.
  virtual std::optional<std::int64_t> shortest_phase_ns(const process_info& /*process*/) {
    return std::nullopt;
  }
  virtual void on_process(const process_info& process, const std::vector<process_share>& shares) = 0;
};

/// Finds a process's shares as the differences in the rows that it changed.
class share_finder {
public:
  /// Call before a row is changed.
  void touch(subject_table::row_id id, const subject_row& row, const metric_sums& metrics, text_id metric) {
    if (id >= is_touched_.size())
      is_touched_.resize(2 * std::size_t{id} + 1);
    if (is_touched_[id])
      return;
    is_touched_[id] = true;
    shares_.push_back({id, row.phase, row.subject, row, row.sized_count, row.size_sum,
                       metric != 0 ? metrics.total_of(id, metric) : 0});
  }

  void report(process_observer& observer, const process_info& process, subject_table& rows,
              const metric_sums& metrics, text_id metric) {
    const auto less = [](std::int64_t now, std::int64_t before) {
      add_capped(now, -std::max(before, -INT64_MAX));
      return now;
    };
    for (process_share& each : shares_) {
      const subject_row& now = rows[each.row];
      is_touched_[each.row] = false;
      each.totals = {now.count - each.totals.count, less(now.total_ns, each.totals.total_ns),
                     less(now.self_ns, each.totals.self_ns), now.incomplete - each.totals.incomplete};
      each.sized_count = now.sized_count - each.sized_count;
      each.size_sum = less(now.size_sum, each.size_sum);
      each.metric_total = metric != 0 ? metrics.total_of(each.row, metric) - each.metric_total : 0;
    }
    observer.on_process(process, shares_);
    shares_.clear();
  }

private:
  /// Until `report`, they hold the rows as they were before the process.
  std::vector<process_share> shares_;
  std::vector<bool> is_touched_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
