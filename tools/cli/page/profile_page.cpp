// The page of a profile. Its words are those of the report.
#include "flame.hpp"
#include "job_timeline.hpp"
#include "pages.hpp"
#include "plots.hpp"
#include "profile_tables.hpp"

#include <phasetrace/analysis/report/text_report.hpp>

namespace phasetrace::cli {
namespace {

using detail::format_time, detail::text_report;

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
  if (!all.phases.empty())
    summary.phase = std::max_element(all.phases.begin(), all.phases.end(), [](const auto& a, const auto& b) {
                      return detail::working_ns(a) < detail::working_ns(b);
                    })->name;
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
  add_lines((!detail::is_of_build(all) ? report.accounting() : "") + report.caveats(), summary.notes);
  return summary;
}

} // namespace

status write_html(const detail::export_job& job, process_details& processes) {
  const profile& all = job.all;
  report_options unwrapped;
  unwrapped.width = 600;
  const text_report report{all, unwrapped};
  const profile_tables tables{all};
  const build_growth growth = processes.finish(all);
  const flame_tree flame = flame_of(all);
  page_summary summary = summary_of(all, report);
  summary.finding += tables.split();
  job.out.put(make_page([&](page_writer& page) {
    page.json.key("measures").array([&] {
      page.json.object([&] {
        page.measure(all.measure.name);
        page.summary(summary);
        write_flame(page, flame);
        tables.write(page);
        write_scaling(page, growth);
      });
    });
    write_timeline(page, all, processes);
  }));
  return {};
}

} // namespace phasetrace::cli
