// The events view: events, durations, time spans and scalars.
#pragma once

#include <phasetrace/analysis/report/views/event_groups.hpp>
#include <phasetrace/analysis/report/views/selection.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct series_kind {
  listener_kind kind;
  std::string_view title;
  std::vector<series_row> profile::*rows;
  quantity values;
};

inline constexpr series_kind series_kinds[] = {
    {listener_kind::event, "events", &profile::events, quantity::plain},
    {listener_kind::duration, "durations", &profile::durations, quantity::time},
    {listener_kind::time_span, "time spans", &profile::time_spans, quantity::time},
    {listener_kind::scalar, "scalars", &profile::scalars, quantity::plain}};

struct event_row {
  series_row totals;
  std::string group = {};
  /// Null without a timeline.
  const quantile_sketch* spread = nullptr;
};

inline void add_value_columns(const std::vector<event_row>& rows, quantity values, column_set& set) {
  const auto reader = [&rows](number series_row::*member) {
    return [&rows, member](std::size_t row) {
      return rows[row].totals.value_count != 0 ? cell{rows[row].totals.*member} : std::nullopt;
    };
  };
  const auto mean = [&rows](std::size_t row) {
    const series_row& totals = rows[row].totals;
    return totals.value_count != 0 ? cell{totals.sum.as_double() / static_cast<double>(totals.value_count)}
                                   : std::nullopt;
  };
  double sum = 0;
  for (const event_row& row : rows)
    sum += row.totals.sum.as_double();
  set.bases.insert(set.bases.end(), {{"sum", values, "of the values", reader(&series_row::sum), sum},
                                     {"mean", values, "of the values", mean},
                                     {"min", values, "the least value", reader(&series_row::min)},
                                     {"max", values, "the greatest value", reader(&series_row::max)}});
  for (const unsigned percent : {25U, 50U, 75U, 90U, 95U, 99U}) {
    const auto read = [&rows, percent](std::size_t at) -> cell {
      const event_row& row = rows[at];
      if (row.spread == nullptr || row.spread->count() == 0)
        return std::nullopt;
      return std::min(std::max(row.spread->percentile(percent), row.totals.min.as_double()),
                      row.totals.max.as_double());
    };
    set.bases.push_back({fmt::format("p{}", percent), values,
                         fmt::format("{}% of the values on the timeline are at most this", percent), read});
  }
}

/// `rows` must outlive the result.
inline row_source event_rows(const profile& all, const series_kind& kind,
                             const std::vector<event_row>& rows) {
  row_source source;
  source.title = kind.title;
  source.count = rows.size();
  column_set& set = source.available;
  set.ignores_wrong_units = true;
  set.calls = [&rows](std::size_t row) { return cell{rows[row].totals.count}; };
  set.total_ns = set.self_ns = [&all](std::size_t) { return cell{all.wall_ns}; };
  double count = 0;
  for (const event_row& row : rows)
    count += static_cast<double>(row.totals.count);
  set.bases = {{"count", quantity::plain, "messages", set.calls, count}};
  add_value_columns(rows, kind.values, set);
  source.usual_columns = {"count", "sum", "min", "max"};
  if (kind.kind == listener_kind::event)
    source.usual_columns = {"count", "count/%"};
  else if (std::any_of(rows.begin(), rows.end(), [](const event_row& row) { return row.spread != nullptr; }))
    source.usual_columns.insert(source.usual_columns.end(), {"p50", "p90", "p99"});
  source.describe = [&rows](std::size_t row) {
    return table_row{std::string{rows[row].totals.name}, rows[row].group};
  };
  return source;
}

/// Appends a row for each group of `series`, or a single row if it has no groups. To keep the groups' counts
/// exact, messages that the timeline lacks get a row of their own. Returns the number of such messages.
inline std::uint64_t add_event_rows(const series_row& series, event_groups::by_value& groups,
                                    const std::string& key, std::vector<event_row>& rows) {
  std::uint64_t seen = 0;
  for (const auto& [label, group] : groups)
    seen += group.totals.count;
  const std::uint64_t missing = series.count - std::min(series.count, seen);
  if (groups.size() == groups.count({})) {
    rows.push_back({series, {}, groups.empty() ? nullptr : &groups[{}].spread});
    return missing;
  }
  for (auto& [label, group] : groups) {
    group.totals.name = series.name;
    rows.push_back({group.totals, label.empty() ? "no " + key : label, &group.spread});
  }
  if (missing != 0)
    rows.push_back({{series.name, missing, 0, {}, {}, {}}, "not on the timeline"});
  return missing;
}

inline status check_grouping(const event_groups& groups, const std::string& key) {
  if (key.empty() || groups.has_seen_key())
    return {};
  if (!groups.has_timeline())
    return failure{"grouping by an attribute needs a timeline, and only totals were recorded"};
  std::string keys;
  for (const std::string& each : groups.keys_seen())
    keys += (keys.empty() ? "; there are: " : ", ") + each;
  return failure{"no event on the timeline has an attribute \"" + key + '"' + keys};
}

inline result<view_content> events_view(const profile& all, const view_options& options) {
  if (std::all_of(std::begin(series_kinds), std::end(series_kinds),
                  [&all](const series_kind& kind) { return (all.*kind.rows).empty(); }))
    return view_content{{}, {"No event, duration, time span or scalar was recorded."}};
  event_groups groups{all, options.group_by};
  if (const status can_group = check_grouping(groups, options.group_by); !can_group)
    return failure{can_group.error()};
  view_content content{{}, groups.warnings()};
  std::uint64_t missing = 0;
  for (const series_kind& kind : series_kinds) {
    std::vector<event_row> rows;
    for (const series_row& series : all.*kind.rows)
      missing += add_event_rows(series, groups.groups_of(kind.kind, series.name), options.group_by, rows);
    if (rows.empty())
      continue;
    result<report_table> table = list_of(event_rows(all, kind, rows), options);
    if (!table)
      return failure{table.error()};
    content.tables.push_back(std::move(*table));
  }
  if (missing != 0)
    content.remarks.push_back("Quantiles and groups come from the timeline, which lacks " +
                              counted(missing, "message.", "messages."));
  return content;
}

/// Use only the columns' names and meanings: their readers dangle.
inline std::vector<base_column> events_metrics(const profile& all) {
  return event_rows(all, series_kinds[0], {}).available.bases;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
