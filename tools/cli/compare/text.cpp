// A comparison in words and tables. The text and the markdown say the same.
#include "writers.hpp"

#include "markdown.hpp"
#include "statistics.hpp"

#include <phasetrace/analysis/report/table/terminal.hpp>

#include <cmath>

namespace phasetrace::cli {
namespace {

using detail::counted, detail::format_change, detail::quantity, detail::report_table;

std::string count_text(double count) {
  return fmt::format("{:.{}f}", count, count >= 100 || std::abs(count - std::round(count)) < 0.05 ? 0 : 1);
}

std::string reason_text(const phase_change& row) {
  const bool is_loss = row.lost_ns() > 0;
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

std::string range_text(const value_range& range) {
  const auto exact = [](const number& value) {
    return value.is_integer() ? detail::format_number(value) : fmt::format("{:.13g}", value.as_double());
  };
  return exact(range.least) + (exact(range.least) == exact(range.most) ? "" : " to " + exact(range.most));
}

std::string fate_text(const job_apart& job) {
  if (job.fate == job_fate::too_few_runs)
    return fmt::format("only in {} of the base and {} of the new",
                       counted(job.runs[base_side], "run", "runs"), job.runs[new_side]);
  if (job.fate != job_fate::died)
    return std::string{name_of(job.fate)};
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

/// The flagged rows; or, with `are_flagged` false, those that cannot be told from noise.
report_table brief_changes(const char* title, const std::vector<phase_change>& changes, bool are_flagged,
                           std::size_t top) {
  const auto is_shown = [are_flagged](const phase_change& row) {
    return row.is_flagged() == are_flagged && row.outcome != verdict::same && row.lost_ns() != 0;
  };
  report_table table = change_table(title, those_of(changes, is_shown), top);
  table.columns.resize(4); // The sign and the title say what the new time and the verdict would.
  for (detail::table_row& row : table.rows)
    row.cells.resize(std::min(row.cells.size(), table.columns.size()));
  return table;
}

/// What is inconclusive is shown only if nothing of its kind is certain, or if all rows are wanted.
std::vector<report_table> tables_of(const comparison& found, std::size_t top) {
  std::vector<report_table> tables{job_table(found, top)};
  const auto add = [&](const std::vector<phase_change>& changes, const char* flagged, const char* unclear) {
    tables.push_back(brief_changes(flagged, changes, true, top));
    if (top == 0 || (tables.back().rows.empty() && found.outcome != verdict::same))
      tables.push_back(brief_changes(unclear, changes, false, top));
  };
  add(found.phases, "phases that changed", "phases that may be noise");
  add(found.subjects, "subjects that changed", "subjects that may be noise");
  tables.push_back(count_table(found, top));
  return tables;
}

} // namespace

report_table change_table(std::string title, const std::vector<phase_change>& changes, std::size_t top) {
  report_table made{std::move(title),
                    {{"self time", quantity::time_change},
                     {"change", quantity::change, "new"},
                     {"interval", quantity::text},
                     {"base", quantity::time},
                     {"new", quantity::time},
                     {"verdict", quantity::verdict}}};
  made.add_first(top, changes, [](const phase_change& row, report_table& table) {
    table.rows.push_back({std::string{row.subject.empty() ? row.name : row.subject},
                          std::string{row.subject.empty() ? "" : row.name},
                          {row.lost_ns(), row.change ? detail::cell{*row.change} : std::nullopt,
                           row.bounds ? format_interval(*row.bounds) : "", row.ns[base_side],
                           row.ns[new_side], name_of(row.outcome)},
                          reason_text(row)});
  });
  return made;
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

std::string format_interval(const interval& bounds) {
  return format_change(bounds.low) + " to " + format_change(bounds.high);
}

std::string time_text(double ns) { return detail::format_time(whole_ns(ns)); }

std::vector<std::string> summary_lines(const comparison& found) {
  const time_change& total = found.total;
  std::vector<std::string> lines = found.caveats;
  if (found.jobs == 0) {
    lines.emplace_back("inconclusive: no job could be compared");
    return lines;
  }
  std::string first = fmt::format("{}: {} to {} in phases", name_of(found.outcome),
                                  time_text(total.ns[base_side]), time_text(total.ns[new_side]));
  first += total.change ? ", " + format_change(*total.change) : "";
  first += total.bounds ? " (" + format_interval(*total.bounds) + ")" : "";
  std::string second =
      fmt::format("{}, in {} of the base and {} of the new", counted(found.jobs, "job", "jobs"),
                  counted(found.runs[base_side], "run", "runs"), found.runs[new_side]);
  const char* separator = "; phases: ";
  for (const verdict each : {verdict::slower, verdict::faster, verdict::same, verdict::inconclusive})
    if (const auto count = std::count_if(found.phases.begin(), found.phases.end(),
                                         [each](const phase_change& row) { return row.outcome == each; }))
      second += fmt::format("{}{} {}", std::exchange(separator, ", "), count, name_of(each));
  lines.insert(lines.end(), {first, second});
  return lines;
}

std::string diff_as_text(const comparison& found, std::size_t top, std::size_t width) {
  std::string text;
  for (const std::string& line : summary_lines(found))
    text += line + '\n';
  for (const std::string& line : found.advice)
    text += line + '\n';
  for (const report_table& table : tables_of(found, top))
    text += format_table(table, width, false, detail::label_style::sentence);
  return text;
}

std::string diff_as_markdown(const comparison& found, std::size_t top) {
  std::vector<std::string> summary = summary_lines(found);
  for (std::size_t at = 0; at < found.caveats.size(); ++at)
    summary[at] = as_code(summary[at], summary[at].size());
  std::string text = "### Compile time: " + std::string{name_of(found.outcome)} + "\n\n";
  for (const std::vector<std::string>* lines : {&std::as_const(summary), &found.advice})
    for (const std::string& line : *lines)
      text += "- " + line + '\n';
  for (const report_table& table : tables_of(found, top))
    text += markdown_of(table);
  return text;
}

} // namespace phasetrace::cli
