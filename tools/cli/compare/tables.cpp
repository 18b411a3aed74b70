#include "tables.hpp"

#include "writers.hpp"

#include <phasetrace/analysis/report/named.hpp>

#include <cmath>

namespace phasetrace::cli {
namespace {

using detail::counted, detail::quantity, detail::report_table;

std::string count_text(double count) {
  return fmt::format("{:.{}f}", count, count >= 100 || std::abs(count - std::round(count)) < 0.05 ? 0 : 1);
}

std::string reason_text(const row_change& row) {
  const bool is_loss = row.growth() > 0;
  const auto from_to = [](both<double> values) {
    return fmt::format(" ({} to {})", count_text(values[base_side]), count_text(values[new_side]));
  };
  switch (row.why) {
  case cause::calls: return (is_loss ? "more calls" : "fewer calls") + from_to(row.calls);
  case cause::input_size: return (is_loss ? "larger input" : "smaller input") + from_to(row.size);
  case cause::time_per_unit: return is_loss ? "slower per unit" : "faster per unit";
  case cause::unknown: break;
  }
  return {};
}

/// For a header, template, file or function.
std::string build_reason_text(const row_change& row) {
  if (row.why != cause::calls)
    return {};
  if (row.calls[base_side] == 0 || row.calls[new_side] == 0)
    return row.calls[base_side] == 0 ? "added" : "removed";
  return fmt::format("{} {}, from {}", count_text(row.calls[new_side]),
                     row.calls[new_side] == 1 ? "time" : "times", count_text(row.calls[base_side]));
}

std::string range_text(const value_range& range) {
  const auto exact = [](const number& value) {
    return value.is_integer() ? detail::format_number(value) : fmt::format("{:.13g}", value.as_double());
  };
  return exact(range.least) + (exact(range.least) == exact(range.most) ? "" : " to " + exact(range.most));
}

std::string fate_text(const job_apart& job) {
  if (job.fate == job_fate::too_few_runs)
    return fmt::format("only in {} of the base and {} of the new",
                       counted(job.runs[base_side], "run", "runs"), job.runs[new_side]) +
           (job.is_compared ? "; it is in the total" : "");
  if (job.fate != job_fate::died)
    return std::string{name_of(job.fate)} + (job.is_compared ? "; it is in the total" : "");
  std::string text;
  for (const std::size_t side : {base_side, new_side})
    if (job.unfinished[side] != 0)
      text += fmt::format("{} in {} of {} {}", text.empty() ? "died" : " and", job.unfinished[side],
                          job.runs[side], side == base_side ? "base runs" : "new runs");
  return text + (job.is_compared ? "; its other runs are compared" : "");
}

template <class Row, class Test>
std::vector<Row> those_of(const std::vector<Row>& rows, Test test) {
  std::vector<Row> found;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(found), test);
  return found;
}

using row_list = std::vector<row_change> comparison::*;

bool is_of_build(const comparison& found, const std::vector<row_change>& rows) {
  return &rows != &found.phases && &rows != &found.subjects;
}

/// `list` is the list in `found` that `rows` were taken from.
report_table table_of_rows(const comparison& found, const std::vector<row_change>& list,
                           const std::vector<row_change>& rows, std::string title, std::size_t top) {
  const bool is_build = is_of_build(found, list), are_headers = &list == &found.headers;
  const quantity kind = found.by.kind();
  report_table made{std::move(title),
                    {{std::string{is_build ? "total" : "self"} + (found.by.is_wall() ? " time" : ""),
                      detail::change_in(kind)},
                     {"change", quantity::change, "new"},
                     {"interval", quantity::text},
                     {"base", kind},
                     {"new", kind},
                     {"verdict", quantity::verdict}}};
  made.link = are_headers ? "included by" : "in";
  made.add_first(top, rows, [&](const row_change& row, report_table& table) {
    const bool leads_with_name = is_build || row.subject.empty();
    table.rows.push_back(
        {std::string{leads_with_name ? row.name : row.subject},
         std::string{leads_with_name ? row.subject : row.name},
         {row.growth(), row.change ? detail::cell{*row.change} : std::nullopt,
          row.bounds && row.bounds->low != row.bounds->high ? format_interval(*row.bounds) : "",
          row.amount[base_side], row.amount[new_side], name_of(row.outcome)},
         is_build ? build_reason_text(row) : reason_text(row) + (row.is_relative ? " [relative]" : "")});
  });
  return made;
}

/// With `are_certain`, the rows whose change is certain. Otherwise, the rows whose change cannot be told from
/// noise.
report_table brief_changes(const comparison& found, row_list list, std::string_view noun, bool are_certain,
                           std::size_t top) {
  const bool is_build = is_of_build(found, found.*list);
  const auto is_shown = [&](const row_change& row) {
    return (is_build ? row.is_certain() : row.is_flagged()) == are_certain && row.outcome != verdict::same &&
           row.growth() != 0;
  };
  report_table table =
      table_of_rows(found, found.*list, those_of(found.*list, is_shown),
                    std::string{noun} + (are_certain ? " that changed" : " that may be noise"), top);
  // Drop the columns for the new amount and the verdict, which the sign and the title already imply.
  const bool has_intervals = found.is_noisy && found.runs[base_side] + found.runs[new_side] > 2;
  const auto shorten = [has_intervals](auto& cells) {
    cells.resize(4);
    if (!has_intervals)
      cells.erase(cells.begin() + 2);
  };
  shorten(table.columns);
  for (detail::table_row& row : table.rows) {
    if (row.omitted == 0)
      shorten(row.cells);
    if (list == &comparison::headers)
      row.context = std::string{detail::file_name_of(row.context)};
  }
  return table;
}

double growth_of(const path_change& path) { return path.total[new_side] - path.total[base_side]; }

/// The largest change in a path or below it. The path's own total can hide a change: work that other threads
/// adopted, or a gain that cancels a loss.
double largest_growth_in(const path_change& path) {
  double largest = std::abs(growth_of(path));
  for (const path_change& child : path.children)
    largest = std::max(largest, largest_growth_in(child));
  return largest;
}

void add_paths(const std::vector<path_change>& paths, double least, const diff_layout& layout,
               std::size_t depth, report_table& table) {
  std::vector<std::pair<double, const path_change*>> shown;
  for (const path_change& path : paths)
    if (const double size = largest_growth_in(path); size > least)
      shown.emplace_back(size, &path);
  std::stable_sort(shown.begin(), shown.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  const auto add = [&](const auto& each, report_table& into) {
    const path_change& path = *each.second;
    const double base = path.total[base_side];
    into.rows.push_back(
        {std::string{path.name},
         {},
         {growth_of(path), base != 0 ? detail::cell{growth_of(path) / std::abs(base)} : std::nullopt,
          path.self[new_side] - path.self[base_side], base},
         {},
         depth});
    if (depth + 1 != layout.depth)
      add_paths(path.children, least, layout, depth + 1, into);
  };
  table.add_first(layout.top, shown, add, depth);
}

report_table tree_table(const comparison& found, const diff_layout& layout) {
  const quantity change = detail::change_in(found.by.kind());
  report_table table{
      found.is_noisy ? "call tree, with the noise" : "call tree",
      {{"total", change}, {"change", quantity::change, "new"}, {"self", change}, {"base", found.by.kind()}}};
  double largest = 0;
  for (const path_change& root : found.tree)
    largest = std::max(largest, largest_growth_in(root));
  add_paths(found.tree, layout.top == 0 ? 0 : largest / 100, layout, 0, table);
  return table;
}

struct diff_view {
  std::string_view name;
  /// Null for a view that is not a list of judged rows.
  row_list rows = nullptr;
  std::string_view noun = {};
};

constexpr diff_view diff_views[] = {{"tree"},
                                    {"flat", &comparison::phases, "phases"},
                                    {"subjects", &comparison::subjects, "subjects"},
                                    {"counters"},
                                    {"jobs"},
                                    {"files", &comparison::files, "files"},
                                    {"templates", &comparison::templates, "templates"},
                                    {"functions", &comparison::functions, "functions"},
                                    {"headers", &comparison::headers, "headers"},
                                    {"build"}};

/// `whole` is false in the summary, which shows rows that may be noise only if no row of that kind is
/// certain.
void add_view(const comparison& found, std::string_view name, const diff_layout& layout, bool whole,
              std::vector<report_table>& tables) {
  const diff_view view = *detail::find_named<diff_view>(diff_views, "view", name);
  if (view.rows != nullptr) {
    tables.push_back(brief_changes(found, view.rows, view.noun, true, layout.top));
    if (whole || (tables.back().rows.empty() && found.outcome != verdict::same))
      tables.push_back(brief_changes(found, view.rows, view.noun, false, layout.top));
  } else if (name == "build") {
    for (const std::string_view part : {"headers", "templates", "files", "functions"})
      add_view(found, part, layout, whole, tables);
  } else {
    tables.push_back(name == "tree"   ? tree_table(found, layout)
                     : name == "jobs" ? job_table(found, layout.top)
                                      : count_table(found, layout.top));
  }
}

/// A path stays if it, or a path inside it, is included. An excluded path is removed with everything inside
/// it.
void filter_paths(std::vector<path_change>& paths, const detail::name_filter& filter, bool is_inside_included,
                  double least) {
  std::vector<path_change> kept;
  for (path_change& path : paths) {
    const detail::table_row named{std::string{path.name}};
    const bool is_included = is_inside_included || filter.includes(named);
    filter_paths(path.children, filter, is_included, least);
    if (!filter.excludes(named) &&
        (!path.children.empty() || (is_included && std::abs(growth_of(path)) >= least)))
      kept.push_back(std::move(path));
  }
  paths = std::move(kept);
}

} // namespace

result<std::string_view> diff_view_named(std::string_view typed) {
  const result<diff_view> view =
      detail::find_named<diff_view>(diff_views, "view", detail::is_word(typed, "phases") ? "flat" : typed);
  return view ? result<std::string_view>{view->name} : failure{view.error()};
}

void filter_rows(comparison& found, const detail::name_filter& filter, double least_share) {
  if (filter.admits_all() && least_share == 0)
    return;
  const double least = least_share * std::abs(found.total.amount[base_side]);
  for (const diff_view& view : diff_views)
    if (view.rows != nullptr)
      found.*view.rows = those_of(found.*view.rows, [&](const row_change& row) {
        return std::abs(row.growth()) >= least &&
               filter.admits({std::string{row.name}, std::string{row.subject}});
      });
  found.counts =
      those_of(found.counts, [&](const count_change& row) { return filter.admits({std::string{row.name}}); });
  filter_paths(found.tree, filter, false, least);
}

std::vector<report_table> tables_of(const comparison& found, const diff_layout& layout) {
  std::vector<report_table> tables;
  for (const std::string_view name : layout.views)
    add_view(found, name, layout, true, tables);
  if (!layout.views.empty())
    return tables;
  const auto first_certain = [](const std::vector<row_change>& rows) {
    const auto first =
        std::find_if(rows.begin(), rows.end(), [](const row_change& row) { return row.is_certain(); });
    return first != rows.end() ? std::abs(first->growth()) : 0;
  };
  const bool templates_lead = first_certain(found.templates) > first_certain(found.headers);
  for (const std::string_view name :
       {templates_lead ? "templates" : "headers", templates_lead ? "headers" : "templates", "jobs", "flat",
        "subjects", "counters"})
    add_view(found, name, layout, layout.top == 0, tables);
  const auto noise = std::stable_partition(tables.begin(), tables.end(), [](const report_table& table) {
    return !detail::ends_with(table.title, "may be noise");
  });
  // The rows that may be noise would mostly repeat the same change in small pieces.
  const double explained = std::max(first_certain(found.templates), first_certain(found.headers));
  if (layout.top != 0 && explained > std::abs(found.total.growth()) / 2)
    tables.erase(noise, tables.end());
  return tables;
}

report_table change_table(const comparison& found, const std::vector<row_change>& rows, std::string title,
                          std::size_t top) {
  return table_of_rows(found, rows, rows, std::move(title), top);
}

report_table count_table(const comparison& found, std::size_t top) {
  report_table made{"counts and scalars that differ", {{"base", quantity::text}, {"new", quantity::text}}};
  const auto differs = [](const count_change& row) { return row.differs; };
  made.add_first(top, those_of(found.counts, differs), [](const count_change& row, report_table& table) {
    table.rows.push_back({std::string{row.name},
                          {},
                          {range_text(row.values[base_side]), range_text(row.values[new_side])},
                          fmt::format("{} {}", row.kind, row.figure)});
  });
  return made;
}

report_table job_table(const comparison& found, std::size_t top) {
  report_table made{"jobs set apart", {{"base", quantity::time}, {"new", quantity::time}}};
  made.add_first(top, found.jobs_apart, [](const job_apart& job, report_table& table) {
    const auto time = [](double ns) { return ns > 0 ? detail::cell{ns} : std::nullopt; };
    table.rows.push_back({job.name, {}, {time(job.ns[base_side]), time(job.ns[new_side])}, fate_text(job)});
  });
  return made;
}

} // namespace phasetrace::cli
