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

std::vector<page_section> sections_of(const comparison& found, std::size_t most) {
  return {with_changes({"Build", {"header", "included by"}, {"headers"}, true}, found, found.headers, most),
          with_changes({"Build", {"family"}, {"templates"}, true}, found, found.templates, most),
          with_changes({"Build", {"file"}, {"files"}}, found, found.files, most),
          with_changes({"Build", {"function"}, {"functions"}}, found, found.functions, most),
          with_changes({"Phases", {"phase"}, {"phases"}, true}, found, found.phases, most),
          with_changes({"Subjects", {"subject", "phase"}, {"subjects"}, true}, found, found.subjects, most),
          {"Counts", {"name"}, with_marks_as("figure", 0, count_table(found, most))},
          {"Jobs", {"job"}, with_marks_as("why", 2, job_table(found, most))}};
}

page_summary summary_of(const comparison& found, std::string title) {
  const judged_change& total = found.total;
  page_summary summary{std::move(title), fmt::format("{}", fmt::join(summary_lines(found), "\n"))};
  if (found.jobs != 0)
    summary.figures = {{"base", found.by.format(total.amount[base_side])},
                       {"new", found.by.format(total.amount[new_side])}};
  if (total.change)
    summary.figures.emplace_back("change", detail::format_change(*total.change));
  summary.figures.emplace_back("verdict", name_of(found.outcome));
  for (const std::vector<std::string>* lines : {&found.advice, &found.warnings})
    for (const std::string& line : *lines)
      summary.alerts.push_back(detail::printable(line));
  if (!found.jobs_apart.empty())
    summary.alerts.push_back(detail::counted(found.jobs_apart.size(), "job is", "jobs are") +
                             " set apart; see Jobs");
  return summary;
}

} // namespace

std::string diff_as_html(const comparison& found, std::string_view base_path, std::string_view new_path) {
  const flame_tree flame = flame_of(found);
  const page_summary summary = summary_of(found, fmt::format("{} against {}", new_path, base_path));
  return make_page([&](page_writer& page) {
    page.json.field("diff", true);
    page.measure(found.by.name());
    page.summary(summary);
    write_flame(page, flame);
    page.tables(sections_of(found, page.room_for(most_changes)));
  });
}

} // namespace phasetrace::cli
