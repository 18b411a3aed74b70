// The samples view: the hottest functions of each phase, and how far the samples can be trusted.
#pragma once

#include <phasetrace/analysis/model/coverage.hpp>
#include <phasetrace/analysis/model/function_totals.hpp>
#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/sample_merger.hpp>
#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/analysis/report/views/selection.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline std::string phase_or_none(std::string_view phase) {
  return std::string{phase.empty() ? "(no phase)" : phase};
}

/// Returns the samples per second of thread CPU time, or 0 if that time is unknown.
inline double achieved_hz(const sampling_info& source) noexcept {
  return source.thread_cpu_ns > 0
             ? static_cast<double>(source.samples) * 1e9 / static_cast<double>(source.thread_cpu_ns)
             : 0;
}

/// Lists the distinct values of `member` among the sources: "a, b and 3 more".
inline std::string list_distinct(const sample_profile& samples, std::string_view sampling_info::*member) {
  std::set<std::string_view> values;
  for (const sampling_info& each : samples.sources)
    values.insert(each.*member);
  return first_few(values);
}

/// "1200 samples by task-clock at 998 Hz (1000 requested), 0 lost".
inline std::string describe_sampling(const sample_profile& samples) {
  sampling_info sum;
  std::set<double> requested;
  for (const sampling_info& each : samples.sources) {
    sum.samples += each.samples;
    sum.lost += each.lost;
    sum.truncated += each.truncated;
    add_capped(sum.thread_cpu_ns, each.thread_cpu_ns);
    requested.insert(each.requested_hz);
  }
  std::string text =
      counted(sum.samples, "sample by ", "samples by ") + list_distinct(samples, &sampling_info::trigger);
  if (achieved_hz(sum) > 0)
    text += fmt::format(" at {:.0f} Hz", achieved_hz(sum));
  if (requested.size() == 1 && *requested.begin() > 0)
    text += fmt::format(" ({:g} requested)", *requested.begin());
  text += fmt::format(", {} lost", sum.lost);
  return sum.truncated != 0 ? text + fmt::format(", {} cut short", sum.truncated) : text;
}

/// Says how much of the jobs' CPU time was not sampled. If that time is unknown, uses the work in phases.
inline std::string describe_unsampled(const profile& all) {
  std::int64_t sampled_ns = 0;
  for (const sample_row& row : all.samples.rows)
    add_capped(sampled_ns, row.cpu_ns);
  const std::int64_t cpu_ns = coverage_of(all).cpu_ns, whole_ns = cpu_ns > 0 ? cpu_ns : working_ns(all);
  const std::int64_t unsampled_ns = whole_ns - std::clamp<std::int64_t>(sampled_ns, 0, whole_ns);
  return fmt::format("unsampled: {}, {} of the {}", format_time(unsampled_ns),
                     format_percent(unsampled_ns, whole_ns), cpu_ns > 0 ? "CPU time" : "time in phases");
}

inline row_source function_rows(const sample_profile& sampled) {
  const std::vector<function_row>& rows = sampled.functions;
  double samples = 0;
  for (const sample_row& row : sampled.rows)
    samples += static_cast<double>(row.samples);
  const cell_reader self = [&rows](std::size_t row) { return cell{rows[row].self_samples}; };
  const cell_reader total = [&rows](std::size_t row) { return cell{rows[row].total_samples}; };
  row_source source;
  source.title = "hottest functions, in samples (and their phases)";
  source.count = rows.size();
  source.available.bases = {{"self", quantity::plain, "samples in the function", self, samples},
                            {"total", quantity::plain, "samples with it on the stack", total, samples, self}};
  source.usual_columns = {"self", "self/%", "total", "total/%"};
  source.describe = [&rows](std::size_t row) {
    return table_row{std::string{rows[row].name}, phase_or_none(rows[row].phase)};
  };
  return source;
}

/// Returns a table of the template families among the sampled functions. `options` must already be validated.
inline report_table sampled_families(const profile& all, view_options options) {
  constexpr std::size_t usual_top = 5;
  text_pool names;
  sample_profile renamed = all.samples;
  for (stack_frame& frame : renamed.frames)
    frame.name = frame.is_phase ? frame.name : names[names.intern(family_name(frame.name))];
  std::vector<function_row>& rows = renamed.functions = function_totals::of(renamed);
  const auto is_plain = [](const function_row& row) {
    return row.name.find("<$>") == std::string_view::npos && row.name.find("!($)") == std::string_view::npos;
  };
  rows.erase(std::remove_if(rows.begin(), rows.end(), is_plain), rows.end());
  row_source source = function_rows(renamed);
  source.title = "function families, in samples (and their phases)";
  options.top = options.top.value_or(usual_top);
  return *list_of(source, options);
}

struct sampled_phase {
  std::string_view name;
  std::uint64_t samples = 0;
  std::int64_t cpu_ns = 0;
  std::optional<std::int64_t> self_ns;
  /// Indices into `sample_profile::functions`.
  std::vector<std::size_t> functions;
};

/// Returns the phases that have samples, the most sampled first.
inline std::vector<sampled_phase> sampled_phases(const profile& all) {
  std::map<std::string_view, sampled_phase> by_name;
  for (const sample_row& row : all.samples.rows) {
    sampled_phase& phase = by_name[row.phase];
    phase.name = row.phase;
    phase.samples += row.samples;
    add_capped(phase.cpu_ns, row.cpu_ns);
  }
  for (std::size_t at = 0; at < all.samples.functions.size(); ++at)
    if (const auto found = by_name.find(all.samples.functions[at].phase); found != by_name.end())
      found->second.functions.push_back(at);
  for (const phase_row& row : all.phases)
    if (const auto found = by_name.find(row.name); found != by_name.end())
      found->second.self_ns = row.self_ns;
  std::vector<sampled_phase> phases;
  phases.reserve(by_name.size());
  for (auto& [name, phase] : by_name)
    phases.push_back(std::move(phase));
  sort_stably(phases, [](const sampled_phase& a, const sampled_phase& b) { return a.samples > b.samples; });
  return phases;
}

inline table_row row_of(const sampled_phase& phase) {
  table_row row{phase_or_none(phase.name), {}, {phase.samples, phase.cpu_ns, std::nullopt, std::nullopt}};
  if (phase.self_ns) {
    row.cells[2] = *phase.self_ns;
    row.cells[3] = std::max<std::int64_t>(*phase.self_ns - phase.cpu_ns, 0);
  }
  return row;
}

/// Appends a row for `phase` and rows for its functions. Returns false, and appends nothing, if the name
/// filter rejects all of its functions.
inline bool add_functions_of(const profile& all, const sampled_phase& phase, const selection& chosen,
                             report_table& table) {
  constexpr std::size_t usual_top = 5;
  report_table own;
  chosen.append(phase.functions, usual_top, 1, own);
  if (!chosen.filter().admits_all() && own.rows.empty())
    return false;
  table.rows.push_back({phase_or_none(phase.name)});
  std::map<std::string_view, const function_row*> with_lines;
  for (const std::size_t at : phase.functions)
    if (const function_row& function = all.samples.functions[at]; function.line != 0)
      with_lines.emplace(function.name, &function);
  for (table_row& row : own.rows) {
    const auto found = with_lines.find(row.name);
    row.context = found != with_lines.end()
                      ? fmt::format("{}:{}", file_name_of(found->second->file), found->second->line)
                      : "";
    table.rows.push_back(std::move(row));
  }
  return true;
}

inline result<view_content> samples_view(const profile& all, const view_options& options) {
  constexpr std::size_t usual_phases = 8;
  if (all.samples.sources.empty() && all.samples.rows.empty())
    return view_content{
        {}, {"There are no samples; record with phasetrace run --sample, or PHASETRACE_SAMPLE=1."}};
  row_source source = function_rows(all.samples);
  source.title = "hottest functions of each phase, in samples";
  const result<selection> chosen = selection::make(source, options);
  if (!chosen)
    return failure{chosen.error()};
  report_table functions = chosen->empty_table();
  report_table coverage{
      "sampled phases",
      {{"samples"}, {"sampled", quantity::time}, {"self", quantity::time}, {"unexplained", quantity::time}}};
  const std::size_t top = options.top.value_or(usual_phases);
  std::size_t omitted = 0;
  for (const sampled_phase& phase : sampled_phases(all)) {
    report_table unshown;
    const bool has_room = top == 0 || coverage.rows.size() < top;
    if (!add_functions_of(all, phase, *chosen, has_room ? functions : unshown))
      continue;
    if (has_room)
      coverage.rows.push_back(row_of(phase));
    omitted += has_room ? 0 : 1;
  }
  if (omitted != 0)
    coverage.rows.push_back(omitted_rows(omitted));
  view_content content{
      {std::move(functions), std::move(coverage)},
      {describe_sampling(all.samples),
       "tag " + list_distinct(all.samples, &sampling_info::tag) + "; user " +
           list_distinct(all.samples, &sampling_info::user),
       describe_unsampled(all),
       "Samples stand for CPU time in user mode. Unexplained self time went to the kernel, to waiting, or to "
       "calls that were not sampled."}};
  content.remarks.insert(content.remarks.end(), all.samples.unnamed.begin(), all.samples.unnamed.end());
  if (report_table families = sampled_families(all, options); !families.rows.empty())
    content.tables.push_back(std::move(families));
  return content;
}

inline std::vector<base_column> samples_metrics(const profile& all) {
  return function_rows(all.samples).available.bases;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
