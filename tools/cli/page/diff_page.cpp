// The page of a comparison.
#include "compare/writers.hpp"
#include "flame.hpp"
#include "pages.hpp"

#include <phasetrace/analysis/report/text/terminal_text.hpp>

#include <fmt/ranges.h>

namespace phasetrace::cli {
namespace {

constexpr std::size_t most_changes = 10'000;

template <class Row, class Describe>
void add_table(page_table table, const std::vector<Row>& rows, std::size_t most, Describe describe,
               std::vector<page_table>& tables) {
  for (std::size_t at = 0; at < std::min(most, rows.size()); ++at)
    table.rows.push_back(describe(rows[at]));
  table.omitted = rows.size() - table.rows.size();
  if (!rows.empty())
    tables.push_back(std::move(table));
}

void add_changes(page_table table, const std::vector<phase_change>& changes, std::size_t most,
                 std::vector<page_table>& tables) {
  const bool has_subjects = table.columns.size() == 2;
  double rest_ns = 0;
  for (std::size_t at = most; at < changes.size(); ++at)
    rest_ns += changes[at].lost_ns();
  table.rest.resize(table.columns.size());
  table.rest.emplace_back(rest_ns);
  table.is_featured = true;
  table.columns.insert(table.columns.end(), {{"self time", "time_change"},
                                             {"change", "change"},
                                             {"interval", "text"},
                                             {"base", "time"},
                                             {"new", "time"},
                                             {"verdict", "verdict"},
                                             {"cause", "text"}});
  const auto describe = [has_subjects](const phase_change& row) {
    page_row made{std::string{row.name},
                  row.lost_ns(),
                  row.change ? page_cell{*row.change} : page_cell{},
                  row.bounds ? format_interval(*row.bounds) : "",
                  row.ns[base_side],
                  row.ns[new_side],
                  std::string{name_of(row.outcome)},
                  reason_text(row)};
    if (has_subjects)
      made.emplace(made.begin(), std::string{row.subject});
    return made;
  };
  add_table(std::move(table), changes, most, describe, tables);
}

page_row describe_count(const count_change& row) {
  return {std::string{row.name}, fmt::format("{} {}", row.kind, row.figure),
          range_text(row.values[base_side]), range_text(row.values[new_side])};
}

page_row describe_job(const job_apart& job) {
  const auto time = [](double ns) { return ns > 0 ? page_cell{ns} : page_cell{}; };
  return {job.name, time(job.ns[base_side]), time(job.ns[new_side]), fate_text(job)};
}

std::vector<page_table> tables_of(const comparison& found, std::size_t most) {
  std::vector<page_table> tables;
  add_changes({"Phases", "phases", {{"phase", "name"}}}, found.phases, most, tables);
  add_changes({"Subjects", "subjects", {{"subject", "name"}, {"phase", "name"}}}, found.subjects, most,
              tables);
  std::vector<count_change> counts;
  std::copy_if(found.counts.begin(), found.counts.end(), std::back_inserter(counts),
               [](const count_change& row) { return row.differs; });
  add_table({"Counts",
             "counts and scalars that differ",
             {{"name", "name"}, {"figure", "text"}, {"base", "text"}, {"new", "text"}}},
            counts, most, describe_count, tables);
  add_table({"Jobs", "jobs set apart", {{"job", "name"}, {"base", "time"}, {"new", "time"}, {"why", "text"}}},
            found.jobs_apart, most, describe_job, tables);
  return tables;
}

page_summary summary_of(const comparison& found, std::string title) {
  const time_change& total = found.total;
  page_summary summary{std::move(title), fmt::format("{}", fmt::join(summary_lines(found), "\n"))};
  if (found.jobs != 0)
    summary.figures = {{"base", time_text(total.ns[base_side])}, {"new", time_text(total.ns[new_side])}};
  if (total.change)
    summary.figures.emplace_back("change", format_change(*total.change));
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
    page.summary(summary);
    write_flame(page, flame);
    page.tables(tables_of(found, page.room_for(most_changes)));
  });
}

} // namespace phasetrace::cli
