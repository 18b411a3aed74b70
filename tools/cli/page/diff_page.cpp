// The page of a comparison.
#include "compare/writers.hpp"
#include "flame.hpp"
#include "pages.hpp"

#include <fmt/ranges.h>

namespace phasetrace::cli {
namespace {

constexpr std::size_t most_changes = 10'000;

/// Moves the rows' marks into a column at `place`, by which the page can sort them.
detail::report_table with_marks_as(const char* heading, std::ptrdiff_t place, detail::report_table table) {
  table.columns.insert(table.columns.begin() + place, {heading, detail::quantity::text});
  for (detail::table_row& row : table.rows)
    if (row.omitted == 0)
      row.cells.emplace(row.cells.begin() + place, std::exchange(row.marks, {}));
  return table;
}

page_section with_changes(page_section section, const comparison& found,
                          const std::vector<row_change>& changes, std::size_t most) {
  section.table = with_marks_as("cause", 6, change_table(found, changes, section.table.title, most));
  double rest = 0;
  for (std::size_t at = most; at < changes.size(); ++at)
    rest += changes[at].growth();
  // The totals of a build's lists overlap.
  if (section.tab != std::string_view{"Build"})
    section.sums = {rest};
  return section;
}

/// A range is text, but the page sorts a column of numbers by the number that each cell starts with.
detail::report_table sorting_by_number(detail::report_table table) {
  for (detail::table_column& column : table.columns)
    column.kind = detail::quantity::plain;
  return table;
}

std::vector<page_section> sections_of(const comparison& found, std::size_t most) {
  return {with_changes({"Build", {"header", "included by"}, {"headers"}, true}, found, found.headers, most),
          with_changes({"Build", {"family"}, {"templates"}, true}, found, found.templates, most),
          with_changes({"Build", {"file"}, {"files"}}, found, found.files, most),
          with_changes({"Build", {"function"}, {"functions"}}, found, found.functions, most),
          with_changes({"Phases", {"phase"}, {"phases"}, true}, found, found.phases, most),
          with_changes({"Subjects", {"subject", "phase"}, {"subjects in each phase"}, true}, found,
                       found.subjects, most),
          {"Counts", {"name"}, with_marks_as("what", 0, sorting_by_number(count_table(found, most)))},
          {"Jobs", {"job"}, with_marks_as("why", 2, job_table(found, most))}};
}

/// The row that the text's summary leads with, in a sentence. Empty if no change is certain.
std::string describe_cause(const comparison& found) {
  constexpr std::size_t width = 100;
  for (const detail::report_table& table : tables_of(found, {})) {
    const std::size_t noun = table.title.find("s that changed");
    if (noun == std::string::npos || table.rows.empty())
      continue;
    const detail::table_row& row = table.rows[0];
    return fmt::format(
        "the largest change is in the {} {}{}: {}{}", table.title.substr(0, noun),
        detail::fitted(row.name, width),
        row.context.empty() ? "" : fmt::format(", {} {}", table.link, detail::fitted(row.context, width)),
        table.columns[0].text_of(row.cells[0].value()), row.marks.empty() ? "" : ", " + row.marks);
  }
  return {};
}

page_summary summary_of(const comparison& found, std::string title) {
  const judged_change& total = found.total;
  std::vector<std::string> lines = summary_lines(found);
  const auto caveats = static_cast<std::ptrdiff_t>(found.caveats.size());
  if (std::string cause = describe_cause(found); !cause.empty())
    lines.insert(lines.begin() + caveats + 1, std::move(cause));
  // The first caveat, such as a crash, leads. The others move to the end, where they do not bury the cause.
  if (caveats > 1)
    std::rotate(lines.begin() + 1, lines.begin() + caveats, lines.end());
  page_summary summary{std::move(title), fmt::format("{}", fmt::join(lines, "\n"))};
  if (found.jobs != 0)
    summary.figures = {{"base", found.by.format(total.amount[base_side])},
                       {"new", found.by.format(total.amount[new_side])}};
  if (total.change)
    summary.figures.emplace_back("change", detail::format_change(*total.change));
  summary.figures.emplace_back("verdict", name_of(found.outcome));
  for (const std::vector<std::string>* texts : {&found.advice, &found.warnings})
    for (const std::string& line : *texts)
      summary.alerts.push_back(detail::printable(line));
  for (const detail::table_row& row : job_table(found, 10).rows)
    summary.alerts.push_back(row.omitted != 0
                                 ? fmt::format("{} more jobs are set apart; see Jobs", row.omitted)
                                 : detail::printable(row.name + ": " + row.marks));
  return summary;
}

} // namespace

std::string diff_as_html(const std::vector<comparison>& found, std::string_view base_path,
                         std::string_view new_path) {
  return make_page([&](page_writer& page) {
    page.json.field("diff", true).key("measures").objects(found, [&](const comparison& each) {
      page.measure(each.by.name());
      page.summary(summary_of(each, fmt::format("{} against {}", new_path, base_path)));
      write_flame(page, flame_of(each));
      page.tables(sections_of(each, page.room_for(most_changes)));
    });
  });
}

} // namespace phasetrace::cli
