// Observing what each process adds to a profile, for results that keep processes apart. This is much cheaper
// than building a profile for each process.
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

/// The calls of one phase on one subject in one process. The subject may be empty.
struct process_share {
  /// A dense id. The same phase and subject have the same id in every process.
  subject_table::row_id row = 0;
  /// Valid as long as the profile exists.
  std::string_view phase, subject;
  phase_totals totals;
  std::uint64_t sized_count = 0;
  std::int64_t size_sum = 0;
  /// The total of the observer's metric, including inner phases.
  double metric_total = 0;
};

/// For each process, the observer receives the timeline, if it asks for it, and then a call of `on_process`.
class process_observer : public timeline_visitor {
public:
  /// Returns the name of the metric to add up in `process_share::metric_total`, or an empty string for none.
  virtual std::string_view metric_name() const = 0;
  /// Returns the duration of the shortest phase that the observer wants from this process's timeline, or
  /// nullopt to skip the timeline.
  virtual std::optional<std::int64_t> shortest_phase_ns(const process_info& /*process*/) {
    return std::nullopt;
  }
  virtual void on_process(const process_info& process, const std::vector<process_share>& shares) = 0;
};

/// Computes a process's shares. For each row that the process changed, share = row after - row before.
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
  /// Until `report` is called, these hold the rows' values from before the process was added.
  std::vector<process_share> shares_;
  std::vector<bool> is_touched_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
