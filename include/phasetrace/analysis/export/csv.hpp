// Each process's exact totals as rows for a database. The columns never depend on the data, so that the files
// of many machines load into one table.
#pragma once

#include <phasetrace/analysis/export/export_job.hpp>
#include <phasetrace/analysis/report/command_names.hpp>
#include <phasetrace/analysis/report/jobs_json.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>
#include <phasetrace/analysis/report/text/terminal_text.hpp>
#include <phasetrace/support/finite.hpp>

#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns `text` as a CSV field that is one line of valid UTF-8, and that a spreadsheet will not treat as a
/// formula.
inline std::string csv_text(std::string_view text) {
  std::string shown = printable(text);
  if (const std::size_t first = shown.find_first_not_of(' ');
      first != std::string::npos && std::string_view{"=+-@"}.find(shown[first]) != std::string_view::npos)
    shown.insert(0, 1, '\'');
  if (shown.find_first_of("\",;") == std::string::npos)
    return shown;
  std::string quoted = "\"";
  for (const char each : shown)
    quoted.append(each == '"' ? 2 : 1, each);
  return quoted + '"';
}

inline std::string csv_number(const number& value) {
  return value.is_integer()             ? fmt::format("{}", value.as_integer())
         : is_finite(value.as_double()) ? fmt::format("{}", value.as_double())
                                        : "";
}

/// Returns a CSV field that holds a JSON object, which databases can parse.
template <class Write>
std::string csv_object(Write write_members) {
  std::string text;
  {
    output out{text};
    json_writer json{out};
    json.object([&] { write_members(json); });
  }
  return csv_text(text);
}

/// Returns either the properties or the metrics, as a JSON object. Metrics are self values, so that rows can
/// be summed.
inline std::string csv_metrics(const std::vector<metric>& metrics, bool wants_properties) {
  std::map<std::string_view, attribute_value> values;
  for (const metric& each : metrics)
    if ((each.role == attribute_role::property) == wants_properties)
      values[each.name] =
          wants_properties ? each.value : attribute_value{values[each.name].as_number() += each.self};
  return csv_object([&](json_writer& json) {
    for (const auto& [name, value] : values)
      json.text_key(name).value(value);
  });
}

inline constexpr std::string_view csv_heading =
    "host,run_id,pid,start_ns,command,state,kind,name,subject,count,total_ns,self_ns,incomplete,"
    "mean_size,sum,min,max,metrics,properties\n";

/// The profile `one` must hold exactly one process.
inline void write_csv_rows(const profile& one, output& out) {
  const process_info& process = one.processes[0];
  const std::string origin =
      fmt::format("{},{},{},{},{},{}", csv_text(process.host), csv_text(process.run_id), process.pid,
                  process.start_ns, csv_text(short_command(process)), name_of(process.state));
  for (const std::vector<subject_row>* rows : {&one.subjects, &one.without_subject}) {
    for (const subject_row& row : *rows) {
      const std::string size = row.mean_size() ? csv_number(*row.mean_size()) : "";
      out.put(fmt::format("{},phase,{},{},{},{},{},{},{},,,,{},{}\n", origin, csv_text(row.phase),
                          csv_text(row.subject), row.count, row.total_ns, row.self_ns, row.incomplete, size,
                          csv_metrics(row.metrics, false), csv_metrics(row.metrics, true)));
    }
  }
  const std::pair<std::string_view, const std::vector<series_row>&> lists[] = {{"event", one.events},
                                                                               {"duration", one.durations},
                                                                               {"time_span", one.time_spans},
                                                                               {"scalar", one.scalars}};
  for (const auto& [kind, rows] : lists) {
    for (const series_row& row : rows) {
      const std::string values =
          row.value_count != 0 ? csv_number(row.sum) + ',' + csv_number(row.min) + ',' + csv_number(row.max)
                               : ",,";
      out.put(fmt::format("{},{},{},,{},,,,,{},{{}},{{}}\n", origin, kind, csv_text(row.name), row.count,
                          values));
    }
  }
}

/// A job's wall time goes in `sum`, `min` and `max`, as a duration's does, so that it adds nothing to a sum
/// over phases.
inline void write_csv_jobs(const profile& all, output& out) {
  for (const job_info& job : all.jobs) {
    const run_info& run = all.runs[job.run];
    const std::string metrics = csv_object([&job](json_writer& json) {
      write_or_null("cpu_ns", job.cpu_ns, json);
      write_or_null("peak_rss_bytes", job.peak_rss_bytes, json);
      json.field("in_phases_ns", job.in_phases_ns).field("wall_share_ns", job.wall_share_ns);
    });
    const std::string properties = csv_object([&job](json_writer& json) {
      json.field("parent_pid", job.parent_pid);
      write_job_end(job, json);
    });
    out.put(fmt::format("{0},{1},{2},{3},{4},{5},job,{6},,1,,,,,{7},{7},{7},{8},{9}\n", csv_text(run.host),
                        csv_text(run.id), job.pid, job.start_ns, csv_text(short_command(job)),
                        name_of(job.state), csv_text(program_of(job)), job.wall_ns, metrics, properties));
  }
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
