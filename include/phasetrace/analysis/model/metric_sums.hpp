// Adding up the metrics of many calls into rows: paths of the tree, phases, or subjects.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/format/measures.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class metric_sums {
public:
  using row_id = std::uint64_t;

  void set_property(row_id row, const call_metric& added) {
    held& sum = find(row, added);
    if (added.set_at_ns >= sum.set_at_ns) {
      sum.value = added.value;
      sum.set_at_ns = added.set_at_ns;
    }
  }

  /// Adds a metric to a row only once, even if the row occurs several times on the metric's call path.
  /// `serial` must differ from one metric to the next.
  void add_once(row_id row, const call_metric& added, std::uint64_t serial) {
    held& sum = find(row, added);
    if (std::exchange(sum.last_serial, serial) != serial)
      sum.value = sum.value.as_number() += added.value.as_number();
  }

  void add_to_self(row_id row, const call_metric& added, const number& amount) {
    find(row, added).self += amount;
  }

  /// Returns the row's total of the metric `name`, including the amounts from inner phases.
  double total_of(row_id row, text_id name) const {
    double total = 0;
    if (const auto found = rows_.find(row); found != rows_.end())
      for (const auto& [key, sum] : found->second)
        total += key.first == name && key.second != attribute_role::property ? sum.value.as_double() : 0;
    return total;
  }

  /// Removes the row, and returns its metrics sorted by name.
  std::vector<metric> take(row_id row, const text_pool& texts) {
    std::vector<metric> metrics;
    if (const auto taken = rows_.extract(row))
      for (const auto& [key, sum] : taken.mapped())
        metrics.push_back({texts[key.first], key.second, sum.value, sum.self, sum.measured});
    sort_stably(metrics, [](const metric& a, const metric& b) { return a.name < b.name; });
    return metrics;
  }

private:
  struct held {
    attribute_value value = 0;
    number self;
    std::int64_t set_at_ns = INT64_MIN;
    std::uint64_t last_serial = 0;
    measure measured = measure::none;
  };

  held& find(row_id row, const call_metric& added) {
    held& sum = rows_[row][{added.name, added.role}];
    sum.measured = std::max(sum.measured, added.measured);
    return sum;
  }

  std::unordered_map<row_id, std::map<std::pair<text_id, attribute_role>, held>> rows_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
