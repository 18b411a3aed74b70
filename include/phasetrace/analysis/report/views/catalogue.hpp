// The views of a report. To add a view, add a file to this folder and a line to `report_views`.
#pragma once

#include <phasetrace/analysis/report/named.hpp>
#include <phasetrace/analysis/report/views/build.hpp>
#include <phasetrace/analysis/report/views/counters.hpp>
#include <phasetrace/analysis/report/views/events.hpp>
#include <phasetrace/analysis/report/views/jobs.hpp>
#include <phasetrace/analysis/report/views/lists.hpp>
#include <phasetrace/analysis/report/views/samples.hpp>
#include <phasetrace/analysis/report/views/tree.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct report_view {
  std::string_view name;
  result<view_content> (*build)(const profile&, const view_options&);
  /// Returns the columns that `--list-metrics` shows for this view.
  std::vector<base_column> (*metrics)(const profile&);
};

inline constexpr report_view report_views[] = {
    {"tree", tree_view, flat_metrics},
    {"flat", flat_view, flat_metrics},
    {"subjects", subjects_view, subjects_metrics},
    {"counters", counters_view, counters_metrics},
    {"events", events_view, events_metrics},
    {"samples", samples_view, samples_metrics},
    {"jobs", jobs_view, jobs_metrics},
    {"files", build_part_view<build_part::files>, build_part_metrics<build_part::files>},
    {"templates", build_part_view<build_part::templates>, build_part_metrics<build_part::templates>},
    {"functions", build_part_view<build_part::functions>, build_part_metrics<build_part::functions>},
    {"headers", build_part_view<build_part::headers>, build_part_metrics<build_part::headers>},
    {"build", build_part_view<build_part::all>, build_part_metrics<build_part::all>},
};

inline result<view_content> build_view(const profile& all, std::string_view name,
                                       const view_options& options) {
  const result<report_view> view = find_named<report_view>(report_views, "view", name);
  if (!view)
    return failure{view.error()};
  result<view_content> content = view->build(all, options);
  const auto is_empty = [](const report_table& table) { return table.rows.empty(); };
  if (content && !content->tables.empty() &&
      std::all_of(content->tables.begin(), content->tables.end(), is_empty))
    content->remarks.emplace(content->remarks.begin(), options.include.empty() && options.exclude.empty()
                                                           ? "There are no rows."
                                                           : "No row matches.");
  return content;
}

/// Returns the text of `--list-metrics`. Adjacent views with the same `metrics` function share a list.
inline std::string describe_metrics(const profile& all, std::size_t width) {
  std::string text, title;
  for (const report_view* view = std::begin(report_views); view != std::end(report_views); ++view) {
    title.append(title.empty() ? "" : ", ").append(view->name);
    if (view + 1 != std::end(report_views) && view[1].metrics == view->metrics)
      continue;
    text += std::exchange(title, {}) + ":\n";
    for (const base_column& each : view->metrics(all))
      text += wrapped(fmt::format("  {:<18} {}{}", printable(each.name), each.meaning,
                                  each.kind == quantity::time   ? " (a time)"
                                  : each.kind == quantity::size ? " (a size)"
                                                                : ""),
                      width);
  }
  return text + '\n' +
         wrapped(
             "Derive others by appending /self (without inner phases), /mean (per call), /%, /per_s, or a "
             "unit such as /ms or /MiB: total/mean/us.",
             width);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
