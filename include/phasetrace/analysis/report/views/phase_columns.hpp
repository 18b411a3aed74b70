// The columns for rows that hold the totals of phases: tree nodes, phases and subjects.
#pragma once

#include <phasetrace/analysis/model/metric_sums.hpp>
#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/views/columns.hpp>
#include <phasetrace/format/measures.hpp>

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct measured_row {
  const phase_totals& totals;
  const std::vector<metric>& metrics;
};

using measured_row_reader = std::function<measured_row(std::size_t)>;

inline std::string marks_of(const phase_totals& totals) {
  return totals.incomplete != 0 ? "[incomplete]" : "";
}

/// Returns the sum of the metrics called `name`, which may have been used in several roles. If there is no
/// such metric, returns the property with that name, or else nullopt.
inline cell metric_cell(const std::vector<metric>& metrics, std::string_view name, bool only_self) {
  cell property;
  std::optional<number> sum;
  for (const metric& each : metrics) {
    if (each.name == name && each.role == attribute_role::property)
      property = each.value;
    else if (each.name == name)
      sum = sum.value_or(0) += only_self ? each.self : each.value.as_number();
  }
  return sum ? cell{*sum} : property;
}

inline std::string meaning_of(const metric& example) {
  switch (example.measured) {
  case measure::cpu_time: return "CPU time, with inner phases";
  case measure::memory: return "growth of peak memory, with inner phases";
  case measure::blocks: return "basic blocks, with inner phases";
  case measure::instructions: return "instructions in user mode, with inner phases";
  case measure::none: break;
  }
  return example.role == attribute_role::summed_metric ? "a metric, with inner phases"
         : example.role == attribute_role::own_metric  ? "a metric of the phase alone"
                                                       : "a property: the last value";
}

inline void add_users_columns(const profile& all, const measured_row_reader& row_at, column_set& set) {
  std::map<std::string_view, base_column> found;
  for (const phase_row& row : all.phases) {
    for (const metric& each : row.metrics) {
      base_column& made = found[each.name];
      if (made.meaning.empty() || each.role != attribute_role::property)
        made.meaning = meaning_of(each);
      made.is_measured |= each.measured != measure::none && each.name != all.measure.name;
      if (each.role != attribute_role::property)
        made.whole = made.whole.value_or(0) + each.self.as_double();
    }
  }
  for (auto& [key, made] : found) {
    const std::string_view name = key;
    const bool is_taken =
        name == "self" || name == "total" || name == "count" || name == "size" || name == "name";
    made.name = std::string{is_taken ? "metric:" : ""}.append(name);
    made.kind = quantity_named(name);
    made.read = [row_at, name](std::size_t row) { return metric_cell(row_at(row).metrics, name, false); };
    made.read_self = [row_at, name](std::size_t row) { return metric_cell(row_at(row).metrics, name, true); };
    set.bases.push_back(std::move(made));
  }
}

inline column_set phase_columns(const profile& all, const measured_row_reader& row_at) {
  column_set set;
  set.calls = [row_at](std::size_t row) { return cell{row_at(row).totals.count}; };
  const cell_reader total = [&all, row_at](std::size_t row) {
    return cell{amount_in(all, row_at(row).totals.total_ns)};
  };
  const cell_reader self = [&all, row_at](std::size_t row) {
    return cell{amount_in(all, row_at(row).totals.self_ns)};
  };
  if (quantity_of(all) == quantity::time) {
    set.total_ns = total;
    set.self_ns = self;
  }
  double calls = 0;
  for (const phase_row& row : all.phases)
    calls += static_cast<double>(row.count);
  const double whole = amount_in(all, all.thread_ns).as_double();
  const std::string what = (all.measure.is_wall() ? "time" : printable(all.measure.name)) + " in the phase";
  set.bases = {{"self", quantity_of(all), what + ", less inner phases", self, whole, {}, true},
               {"total", quantity_of(all), what, total, whole, self},
               {"count", quantity::plain, "calls", set.calls, calls}};
  add_users_columns(all, row_at, set);
  return set;
}

/// Returns `columns` plus a column for each resource that the session measured, such as CPU time. `form` is
/// appended to the names of the added columns, as in "cpu_ns/self".
inline std::vector<std::string> with_resources(std::vector<std::string> columns, const column_set& set,
                                               std::string_view form) {
  for (const base_column& each : set.bases)
    if (each.whole && each.is_measured)
      columns.push_back(each.name + std::string{form});
  return columns;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
