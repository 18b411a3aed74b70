// The counters view: the metrics that were counted or added, overall, by phase and by subject.
#pragma once

#include <phasetrace/analysis/report/views/lists.hpp>

#include <map>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct counter_row {
  std::string_view counter, phase, subject;
  /// Without inner phases, so that the rows of one counter add up.
  number sum;
};

inline void add_counter_rows(const std::vector<metric>& metrics, std::string_view phase,
                             std::string_view subject, std::vector<counter_row>& rows) {
  for (const metric& each : metrics)
    if (each.role != attribute_role::property && each.measured == measure::none && each.self.as_double() != 0)
      rows.push_back({each.name, phase, subject, each.self});
}

/// `rows` must outlive the result.
inline row_source counter_rows(std::string title, const std::vector<counter_row>& rows) {
  row_source source;
  source.title = std::move(title);
  source.count = rows.size();
  source.available.bases = {{"sum", quantity::plain, "what was counted, without inner phases",
                             [&rows](std::size_t row) { return cell{rows[row].sum}; }}};
  source.usual_columns = {"sum"};
  source.describe = [&rows](std::size_t at) {
    const counter_row& row = rows[at];
    return row.subject.empty()
               ? table_row{std::string{row.counter}, std::string{row.phase}}
               : table_row{std::string{row.subject}, fmt::format("{} in {}", row.counter, row.phase)};
  };
  return source;
}

inline result<view_content> counters_view(const profile& all, const view_options& options) {
  std::vector<counter_row> in_all, by_phase, by_subject;
  for (const phase_row& row : all.phases)
    add_counter_rows(row.metrics, row.name, {}, by_phase);
  add_counter_rows(all.outside_phases, "outside any phase", {}, by_phase);
  for (const subject_row& row : all.subjects)
    add_counter_rows(row.metrics, row.phase, row.subject, by_subject);
  std::map<std::string_view, number> sums;
  for (const counter_row& row : by_phase)
    sums[row.counter] += row.sum;
  for (const auto& [counter, sum] : sums)
    in_all.push_back({counter, {}, {}, sum});

  view_content content;
  for (const auto& [title, rows] :
       {std::pair{"counters", &in_all}, std::pair{"counters (and their phases)", &by_phase},
        std::pair{"subjects (and their counters)", &by_subject}}) {
    if (rows->empty())
      continue;
    result<report_table> table = list_of(counter_rows(title, *rows), options);
    if (!table)
      return failure{table.error()};
    content.tables.push_back(std::move(*table));
  }
  if (content.tables.empty())
    content.remarks.emplace_back("Nothing was counted.");
  return content;
}

inline std::vector<base_column> counters_metrics(const profile& /*all*/) {
  return counter_rows({}, {}).available.bases;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
