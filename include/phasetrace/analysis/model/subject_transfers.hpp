// A call's subject or size may be set after the call began. A *transfer* moves such calls from the row in
// which they began to the row where they belong.
#pragma once

#include <phasetrace/analysis/model/subject_table.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class subject_transfers {
public:
  struct side {
    subject_table::row_id row;
    /// A call's time counts in the row's total only if the call is outermost in that row.
    bool is_outermost;
    bool is_sized;
  };

  void add(const call_transfer& moved, side from, side to) { waiting_.push_back({moved, from, to}); }

  /// Call after all of a process's calls have been added, because a task's calls may have begun on any
  /// thread. `phase_total_of(row)` returns the total of the row's phase, which is an upper bound for the
  /// row's total.
  template <class Total>
  void apply(subject_table& rows, Total phase_total_of) {
    for (const transfer& each : waiting_)
      shift(each, each.moved, 1, rows);
    // An interval of a recording may contain a transfer, but not all the calls and time that it moves. If the
    // source row went negative, move the excess back.
    for (const transfer& each : waiting_) {
      const subject_row& row = rows[each.from.row];
      const auto lacking = [](std::int64_t left, std::int64_t moved) {
        return left < 0 ? -std::max(left, -moved) : 0;
      };
      call_transfer excess;
      excess.count = lacking(static_cast<std::int64_t>(row.count), each.moved.count);
      excess.total_ns = lacking(row.total_ns, each.moved.total_ns);
      excess.self_ns = lacking(row.self_ns, each.moved.self_ns);
      excess.from_size = excess.count != 0 ? each.moved.from_size : 0;
      excess.to_size = excess.count != 0 ? each.moved.to_size : 0;
      shift(each, excess, -1, rows);
    }
    // A transfer and its nodes are rounded to nanoseconds separately, so allow for a small remainder.
    std::unordered_map<subject_table::row_id, std::int64_t> rounding_ns;
    for (const transfer& each : waiting_) {
      rounding_ns[each.from.row] += 4;
      rounding_ns[each.to.row] += 4;
    }
    for (const auto& [id, tolerance_ns] : rounding_ns) {
      subject_row& row = rows[id];
      for (std::uint64_t* count : {&row.count, &row.sized_count})
        *count = static_cast<std::int64_t>(*count) < 0 ? 0 : *count;
      row.self_ns = std::max<std::int64_t>(row.self_ns, 0);
      // A call may have been given the subject of a recursive call that had already ended inside it. That
      // time would count twice, so limit the row's total to the phase's total.
      row.total_ns = std::max(std::min(row.total_ns, phase_total_of(row)), row.self_ns);
      if (row.count == 0 && row.incomplete == 0 && row.total_ns <= tolerance_ns) {
        row.total_ns = row.self_ns = 0;
        emptied_.push_back(id);
      }
    }
    waiting_.clear();
  }

  /// Sets the count to `emptied` in each row that transfers have left empty.
  void mark_emptied(subject_table& rows) const {
    for (const subject_table::row_id id : emptied_)
      if (subject_row& row = rows[id]; row.count == 0 && row.incomplete == 0 && row.total_ns == 0)
        row.count = emptied;
  }

  static constexpr std::uint64_t emptied = UINT64_MAX;

private:
  struct transfer {
    call_transfer moved;
    side from, to;
  };

  static void shift(const transfer& between, const call_transfer& moved, std::int64_t sign,
                    subject_table& rows) noexcept {
    const auto add_to = [&](side place, std::int64_t size, std::int64_t direction) {
      subject_row& row = rows[place.row];
      row.count += static_cast<std::uint64_t>(direction * moved.count);
      row.sized_count += place.is_sized ? static_cast<std::uint64_t>(direction * moved.count) : 0;
      add_capped(row.size_sum, place.is_sized ? direction * size : 0);
      add_capped(row.total_ns, place.is_outermost ? direction * moved.total_ns : 0);
      add_capped(row.self_ns, direction * moved.self_ns);
    };
    add_to(between.from, moved.from_size, -sign);
    add_to(between.to, moved.to_size, sign);
  }

  std::vector<transfer> waiting_;
  std::vector<subject_table::row_id> emptied_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
