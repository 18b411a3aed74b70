// The page of a profile. Its words and its tables are those of the report.
#include "flame.hpp"
#include "pages.hpp"
#include "processes.hpp"

#include <phasetrace/analysis/report/text_report.hpp>

namespace phasetrace::cli {
namespace {

using detail::as_double, detail::column, detail::format_time, detail::row_source, detail::text_report;

constexpr std::size_t most_rows = 20'000, most_metrics = 6;

struct table_source {
  /// Its table has only a title yet.
  page_section section;
  row_source rows;
};

/// In order: enough of the largest in each column that any of them can be sorted by.
std::vector<std::size_t> rows_shown(const std::vector<column>& columns, std::size_t count, std::size_t most) {
  std::vector<bool> is_shown(count, count <= most);
  std::vector<std::pair<double, std::size_t>> ranks(count > most ? count : 0);
  const std::size_t each_most = std::max<std::size_t>(most / columns.size(), 1);
  for (std::size_t at = 0; !ranks.empty() && at < columns.size(); ++at) {
    for (std::size_t row = 0; row < count; ++row) {
      const double value = as_double(columns[at].read(row));
      ranks[row] = {std::isnan(value) ? 0 : -value, row};
    }
    std::nth_element(ranks.begin(), ranks.begin() + static_cast<std::ptrdiff_t>(each_most), ranks.end());
    for (std::size_t rank = 0; rank < each_most; ++rank)
      is_shown[ranks[rank].second] = true;
  }
  std::vector<std::size_t> shown;
  for (std::size_t row = 0; row < count; ++row)
    if (is_shown[row])
      shown.push_back(row);
  return shown;
}

detail::cell sum_of_others(const column& summed, std::size_t count, const std::vector<std::size_t>& shown) {
  if (summed.name != "self" && summed.name != "self/%" && summed.name != "count")
    return {};
  double sum = 0;
  auto next = shown.begin();
  for (std::size_t row = 0; row < count; ++row) {
    if (next != shown.end() && *next == row)
      ++next;
    else
      sum += as_double(summed.read(row));
  }
  return sum;
}

page_section section_of(const table_source& source, std::size_t most) {
  page_section section = source.section;
  detail::report_table& table = section.table;
  std::vector<column> columns;
  for (const std::string& name : source.rows.usual_columns) {
    columns.push_back(*source.rows.figures.find(name));
    table.columns.push_back({name, columns.back().kind});
  }
  const std::vector<std::size_t> shown = rows_shown(columns, source.rows.count, most);
  for (const std::size_t place : shown) {
    detail::table_row& row = table.rows.emplace_back(source.rows.describe(place));
    for (const column& each : columns) {
      const detail::cell value = each.read(place);
      row.cells.emplace_back(detail::is_numeric(value) ? value : std::nullopt);
    }
  }
  if (shown.size() < source.rows.count)
    table.rows.push_back(detail::omitted_rows(source.rows.count - shown.size()));
  for (const column& each : columns)
    section.sums.emplace_back(sum_of_others(each, source.rows.count, shown));
  return section;
}

row_source phases_with_metrics(const profile& all) {
  row_source source = detail::phase_rows(all);
  std::vector<std::string>& columns = source.usual_columns;
  const std::size_t most_columns = columns.size() + 1 + most_metrics;
  columns.insert(std::find(columns.begin(), columns.end(), "count") + 1, "total/mean");
  for (const detail::figure& each : source.figures.figures) {
    const auto shows_it = [&each](const std::string& name) {
      return name.substr(0, name.find("/self")) == each.name;
    };
    if (each.whole && columns.size() < most_columns &&
        std::none_of(columns.begin(), columns.end(), shows_it) && source.figures.find(each.name))
      columns.push_back(each.name);
  }
  return source;
}

/// The profile outlives it.
class profile_tables {
public:
  profile_tables(const profile& all, const text_report& report)
      : costs_{report.subject_costs()}, build_{all} {
    const bool is_clang = !all.build.files.empty();
    sources_ = {
        {{"Phases", {"phase"}, {"phases"}, true}, phases_with_metrics(all)},
        {{"Subjects", {"subject", "phase that took most"}, {"subjects"}, !is_clang},
         report.subject_cost_rows(costs_, costs_.size())},
        {{"Subjects", {"subject", "phase"}, {"subjects in each phase"}}, detail::subject_rows(all)},
        {{"Samples", {"function", "phase"}, {"sampled functions"}, true}, detail::function_rows(all)}};
    if (is_clang)
      add_build();
    for (std::size_t at = 0; at < events_.size(); ++at) {
      const detail::series_kind& kind = detail::series_kinds[at];
      for (const series_row& row : all.*kind.rows)
        events_[at].push_back({row});
      sources_.push_back(
          {{"Events", {"name"}, {kind.title.data()}}, detail::event_rows(all, kind, events_[at])});
    }
  }

  profile_tables(const profile_tables&) = delete;
  profile_tables& operator=(const profile_tables&) = delete;

  std::vector<page_section> with_at_most(std::size_t rows) const {
    std::vector<page_section> tables;
    tables.reserve(sources_.size());
    for (const table_source& source : sources_)
      tables.push_back(section_of(source, rows));
    return tables;
  }

  std::string split() const { return build_.split(); }

private:
  void add_build() {
    using detail::build_part;
    const std::vector<row_source> templates = build_.sources(build_part::templates);
    const std::vector<row_source> functions = build_.sources(build_part::functions);
    sources_.insert(
        sources_.end(),
        {{{"Build", {"file"}, {"files"}, true}, build_.sources(build_part::files)[0]},
         {{"Build", {"header", "costliest way in"}, {"headers"}, true}, build_.headers_with_way_in()},
         {{"Build", {"template"}, {"templates"}}, templates[0]},
         {{"Build", {"family"}, {"template families"}}, templates[1]},
         {{"Build", {"function"}, {"functions"}}, functions[0]},
         {{"Build", {"family"}, {"function families"}}, functions[1]}});
  }

  std::vector<text_report::subject_cost> costs_;
  detail::build_lists build_;
  std::array<std::vector<detail::event_row>, std::size(detail::series_kinds)> events_;
  std::vector<table_source> sources_;
};

void add_lines(std::string_view text, std::vector<std::string>& lines) {
  while (!text.empty())
    lines.emplace_back(detail::take_item(text, '\n'));
}

std::string title_of(const std::vector<process_info>& processes) {
  if (processes.size() == 1)
    return detail::short_command(processes[0]);
  return std::all_of(processes.begin(), processes.end(), detail::ended_cleanly)
             ? detail::counted(processes.size(), "process", "processes")
             : detail::count_states(processes);
}

page_summary summary_of(const profile& all, const text_report& report) {
  constexpr std::size_t alert_width = 120;
  page_summary summary{title_of(all.processes),
                       all.phases.empty() ? "No phase was recorded\n" : report.answer()};
  std::uint64_t calls = 0, samples = 0;
  for (const phase_row& row : all.phases)
    calls += row.count;
  for (const sample_row& row : all.samples.rows)
    samples += row.samples;
  summary.figures = {{"in phases", format_time(all.thread_ns)},
                     {"wall", format_time(all.wall_ns)},
                     {calls == 1 ? "call" : "calls", std::to_string(calls)}};
  for (const process_info& process : all.processes)
    if (!detail::ended_cleanly(process))
      summary.alerts.push_back(detail::describe_whereabouts(process, alert_width));
  for (const std::string& warning : all.warnings)
    summary.alerts.push_back(detail::printable(warning));
  if (!all.samples.sources.empty() || samples != 0) {
    summary.figures.emplace_back(samples == 1 ? "sample" : "samples", std::to_string(samples));
    summary.notes.push_back(detail::printable(detail::describe_sampling(all.samples)));
  }
  add_lines((all.build.files.empty() ? report.accounting() : "") + report.caveats(), summary.notes);
  return summary;
}

} // namespace

status write_html(const detail::export_job& job) {
  const profile& all = job.all;
  report_options unwrapped;
  unwrapped.width = 600;
  const text_report report{all, unwrapped};
  const profile_tables tables{all, report};
  const process_details processes{job};
  const flame_tree flame = flame_of(all);
  page_summary summary = summary_of(all, report);
  if (!all.build.files.empty())
    summary.finding += tables.split();
  job.out.put(make_page([&](page_writer& page) {
    page.summary(summary);
    write_flame(page, flame);
    page.tables(tables.with_at_most(page.room_for(most_rows)));
    processes.write_timeline(page);
    processes.write_scaling(page);
  }));
  return {};
}

} // namespace phasetrace::cli
