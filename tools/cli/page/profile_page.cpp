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
  if (summed.name != "self" && summed.name != "self/%" && summed.name != "count" &&
      !detail::starts_with(summed.name, "work"))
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
  row_source source = detail::phase_rows_by_work(all);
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

/// A subject in all of its phases.
struct subject_cost {
  std::int64_t self_ns = 0, waiting_ns = 0;
  std::uint64_t phases = 0;
  const subject_row* first = nullptr;
};

std::vector<subject_cost> subject_costs(const profile& all) {
  std::vector<subject_cost> costs;
  // A profile holds each text once, so its address will do, and millions of names need not be read.
  detail::id_index places;
  for (const subject_row& row : all.subjects) {
    const char* const address = row.subject.data();
    const std::uint32_t place =
        places.find_or_add(detail::hash_pair(reinterpret_cast<std::uintptr_t>(address), 0),
                           static_cast<std::uint32_t>(costs.size()), [&](std::uint32_t known) {
                             return costs[known].first->subject.data() == address;
                           });
    if (place == costs.size())
      costs.push_back({0, 0, 0, &row});
    detail::add_capped(costs[place].self_ns, row.self_ns);
    detail::add_capped(costs[place].waiting_ns, row.waiting_ns);
    ++costs[place].phases;
  }
  detail::sort_stably(
      costs, [](const auto& a, const auto& b) { return detail::working_ns(a) > detail::working_ns(b); });
  return costs;
}

/// Both arguments outlive the result.
row_source subject_cost_rows(const profile& all, const std::vector<subject_cost>& costs) {
  row_source source;
  source.count = costs.size();
  source.describe = [&costs](std::size_t at) {
    const subject_cost& cost = costs[at];
    return detail::table_row{std::string{cost.first->subject}, cost.phases == 1
                                                                   ? std::string{cost.first->phase}
                                                                   : fmt::format("{} phases", cost.phases)};
  };
  const auto cost_at = [&costs](std::size_t at) { return costs[at]; };
  return detail::ranked_by_work(detail::with_self_alone(source, all, cost_at), all, cost_at);
}

/// The profile outlives it.
class profile_tables {
public:
  explicit profile_tables(const profile& all) : costs_{subject_costs(all)}, build_{all}, jobs_{all} {
    sources_ = {{{"Phases", {"phase"}, {"phases"}, true}, phases_with_metrics(all)},
                {{"Subjects", {"subject", "in"}, {"subjects"}, !detail::is_of_build(all)},
                 subject_cost_rows(all, costs_)},
                {{"Subjects", {"subject", "phase"}, {"subjects in each phase"}}, detail::subject_rows(all)},
                {{"Samples", {"function", "phase"}, {"sampled functions"}, true},
                 detail::function_rows(all.samples)}};
    if (!all.build.files.empty())
      add_build();
    if (all.jobs.size() > all.runs.size() || all.processes.empty())
      add_jobs(all.runs.size() > 1, detail::coverage_of(all).is_poor() || all.processes.empty());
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

  void add_jobs(bool has_runs, bool are_featured) {
    for (const row_source& rows : jobs_.sources()) {
      const bool is_of_programs = rows.title == "programs";
      page_section section{
          "Jobs", {is_of_programs ? "program" : "job"}, {rows.title}, are_featured && is_of_programs};
      if (has_runs && !is_of_programs)
        section.names.emplace_back("run");
      sources_.push_back({section, rows});
    }
  }

  std::vector<subject_cost> costs_;
  detail::build_lists build_;
  detail::job_lists jobs_;
  std::array<std::vector<detail::event_row>, std::size(detail::series_kinds)> events_;
  std::vector<table_source> sources_;
};

void add_lines(std::string_view text, std::vector<std::string>& lines) {
  while (!text.empty())
    lines.emplace_back(detail::take_item(text, '\n'));
}

std::string title_of(const profile& all) {
  if (!all.runs.empty() && !all.runs[0].hooks.empty())
    return detail::short_command(all.runs[0].command);
  if (all.processes.size() <= 1)
    return all.processes.empty() ? detail::counted(all.jobs.size(), "job", "jobs")
                                 : detail::short_command(all.processes[0]);
  return std::all_of(all.processes.begin(), all.processes.end(), detail::ended_cleanly)
             ? detail::counted(all.processes.size(), "process", "processes")
             : detail::count_states(all);
}

page_summary summary_of(const profile& all, const text_report& report) {
  constexpr std::size_t alert_width = 120;
  const std::vector<detail::job_or_process> failures = detail::failures_of(all);
  page_summary summary{title_of(all), report.coverage() + (all.phases.empty() && all.measure.is_wall()
                                                               ? "No phase was recorded\n"
                                                               : report.answer())};
  for (const detail::job_or_process& each : failures)
    summary.alerts.push_back(detail::describe_whereabouts(each, alert_width));
  if (!failures.empty())
    summary.finding.insert(0, summary.alerts[0], 0, summary.alerts[0].find('\n') + 1);
  std::uint64_t calls = 0, samples = 0;
  for (const phase_row& row : all.phases)
    calls += row.count;
  for (const sample_row& row : all.samples.rows)
    samples += row.samples;
  summary.figures = {{(detail::words_after_amount(all.measure.name) + " in phases").substr(1),
                      detail::format_amount(all, detail::working_ns(all))},
                     {"wall", format_time(all.wall_ns)},
                     {calls == 1 ? "call" : "calls", std::to_string(calls)}};
  if (const detail::job_coverage covered = detail::coverage_of(all); covered.share())
    summary.figures.insert(
        summary.figures.begin() + 2,
        {"of CPU time explained", detail::format_percent(covered.explained_ns, covered.cpu_ns)});
  for (const std::string& warning : all.warnings)
    summary.alerts.push_back(detail::printable(warning));
  if (!all.samples.sources.empty() || samples != 0) {
    summary.figures.emplace_back(samples == 1 ? "sample" : "samples", std::to_string(samples));
    summary.notes.push_back(detail::printable(detail::describe_sampling(all.samples)));
    summary.notes.push_back(detail::describe_unsampled(all));
    for (const std::string& reason : all.samples.unnamed)
      summary.notes.push_back(detail::printable(reason));
  }
  add_lines((all.build.files.empty() ? report.accounting() : "") + report.caveats(), summary.notes);
  return summary;
}

} // namespace

status write_html(const detail::export_job& job, process_details& processes) {
  const profile& all = job.all;
  report_options unwrapped;
  unwrapped.width = 600;
  const text_report report{all, unwrapped};
  const profile_tables tables{all};
  processes.finish();
  const flame_tree flame = flame_of(all);
  page_summary summary = summary_of(all, report);
  if (!all.build.files.empty())
    summary.finding += tables.split();
  job.out.put(make_page([&](page_writer& page) {
    page.measure(all.measure.name);
    page.summary(summary);
    write_flame(page, flame);
    page.tables(tables.with_at_most(page.room_for(most_rows)));
    processes.write_timeline(page, all);
    processes.write_scaling(page);
  }));
  return {};
}

} // namespace phasetrace::cli
