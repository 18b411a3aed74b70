// The text and the markdown, which say the same.
#include "writers.hpp"

#include "statistics.hpp"

#include <phasetrace/analysis/report/text/text_table.hpp>

#include <fmt/ranges.h>

#include <cmath>

namespace phasetrace::cli {
namespace {

using detail::counted;

struct table_line {
  std::vector<std::string> figures;
  /// The user's text. The phase is empty unless the name is a subject's.
  std::string_view name, phase;
  std::string remark;
};

struct table {
  std::vector<std::string> figure_headings;
  std::string title;
  std::vector<table_line> rows;
};

std::string lost_text(double ns) { return (ns < 0 ? "-" : "+") + time_text(std::abs(ns)); }

std::string count_text(double count) {
  return fmt::format("{:.{}f}", count, count >= 100 || std::abs(count - std::round(count)) < 0.05 ? 0 : 1);
}

/// The flagged rows; or, with `are_flagged` false, those that cannot be told from noise.
table change_table(const std::vector<phase_change>& changes, const char* title, bool are_flagged) {
  table made{{"self time", "change", "interval", "base"}, title, {}};
  for (const phase_change& row : changes) {
    if (row.is_flagged() != are_flagged || row.outcome == verdict::same || row.lost_ns() == 0)
      continue;
    made.rows.push_back({{lost_text(row.lost_ns()), row.change ? format_change(*row.change) : "new",
                          row.bounds ? format_interval(*row.bounds) : "", time_text(row.ns[base_side])},
                         row.subject.empty() ? row.name : row.subject,
                         row.subject.empty() ? "" : row.name,
                         reason_text(row)});
  }
  return made;
}

table count_table(const std::vector<count_change>& changes) {
  table made{{"base", "new"}, "counts and scalars that differ", {}};
  for (const count_change& row : changes)
    if (row.differs)
      made.rows.push_back({{range_text(row.values[base_side]), range_text(row.values[new_side])},
                           row.name,
                           {},
                           fmt::format("{} {}", row.kind, row.figure)});
  return made;
}

table job_table(const std::vector<job_apart>& jobs) {
  table made{{"base", "new"}, "jobs set apart", {}};
  const auto cell = [](double ns) { return ns > 0 ? time_text(ns) : "-"; };
  for (const job_apart& job : jobs)
    made.rows.push_back({{cell(job.ns[base_side]), cell(job.ns[new_side])}, job.name, {}, fate_text(job)});
  return made;
}

/// What is inconclusive is shown only if nothing of its kind is certain, or if all rows are wanted.
std::vector<table> tables_of(const comparison& found, std::size_t top) {
  std::vector<table> tables{job_table(found.jobs_apart)};
  const auto add = [&](const std::vector<phase_change>& changes, const char* flagged, const char* unclear) {
    tables.push_back(change_table(changes, flagged, true));
    if (top == 0 || (tables.back().rows.empty() && found.outcome != verdict::same))
      tables.push_back(change_table(changes, unclear, false));
  };
  add(found.phases, "phases that changed", "phases that may be noise");
  add(found.subjects, "subjects that changed", "subjects that may be noise");
  tables.push_back(count_table(found.counts));
  return tables;
}

std::size_t cut_to(std::size_t top, table& each) {
  const std::size_t cut = top == 0 ? 0 : each.rows.size() - std::min(top, each.rows.size());
  each.rows.resize(each.rows.size() - cut);
  return cut;
}

/// In a code span, so that no name becomes markup, a link or a mention.
std::string as_code(std::string_view text) {
  std::string code, fence = "`";
  for (const char each : detail::fitted(text, 100))
    code += each == '|' ? std::string{"\\|"} : std::string{each};
  while (code.find(fence) != std::string::npos)
    fence += '`';
  const char* space = fence.size() > 1 || code.empty() || code.back() == '\\' ? " " : "";
  return fence + space + code + space + fence;
}

} // namespace

std::string format_change(double fraction) {
  return fraction >= 99 ? fmt::format("{:.3g}x", fraction + 1)
                        : fmt::format("{:+.{}f}%", 100 * fraction, std::abs(fraction) < 0.9995 ? 1 : 0);
}

std::string format_interval(const interval& bounds) {
  return format_change(bounds.low) + " to " + format_change(bounds.high);
}

std::string time_text(double ns) { return detail::format_time(whole_ns(ns)); }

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

std::vector<std::string> summary_lines(const comparison& found) {
  const time_change& total = found.total;
  if (found.jobs == 0)
    return {"inconclusive: no job could be compared"};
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
  return {first, second};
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

std::string diff_as_text(const comparison& found, std::size_t top, std::size_t width) {
  std::string text;
  for (const std::string& line : summary_lines(found))
    text += line + '\n';
  for (const std::string& line : found.advice)
    text += line + '\n';
  for (table& each : tables_of(found, top)) {
    const std::size_t cut = cut_to(top, each);
    detail::text_table shown{{each.figure_headings, each.title}};
    for (const table_line& row : each.rows)
      shown.add({row.figures,
                 std::string{row.name},
                 {},
                 (row.phase.empty() ? "" : ", in " + detail::fitted(row.phase, width / 5)) +
                     (row.remark.empty() ? "" : ": " + row.remark)});
    if (cut != 0)
      shown.add({{}, fmt::format("and {} more", cut)});
    text += shown.format(width);
  }
  return text;
}

std::string diff_as_markdown(const comparison& found, std::size_t top) {
  const std::vector<std::string> summary = summary_lines(found);
  std::string text = "### Compile time: " + std::string{name_of(found.outcome)} + "\n\n";
  for (const std::vector<std::string>* lines : {&summary, &found.advice})
    for (const std::string& line : *lines)
      text += "- " + line + '\n';
  for (table& each : tables_of(found, top)) {
    if (each.rows.empty())
      continue;
    const std::size_t cut = cut_to(top, each);
    text += fmt::format("\n| {} | {} | |\n|---|", each.title, fmt::join(each.figure_headings, " | "));
    for (std::size_t column = 0; column < each.figure_headings.size(); ++column)
      text += "--:|";
    text += "---|\n";
    for (const table_line& row : each.rows)
      text += fmt::format("| {}{} | {} | {} |\n", as_code(row.name),
                          row.phase.empty() ? "" : " in " + as_code(row.phase), fmt::join(row.figures, " | "),
                          row.remark);
    text += cut != 0 ? fmt::format("\nand {} more\n", cut) : "";
  }
  return text;
}

} // namespace phasetrace::cli
