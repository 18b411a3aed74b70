// The jobs view: the programs that a build ran, whether or not they recorded phases.
#pragma once

#include <phasetrace/analysis/report/coverage_text.hpp>
#include <phasetrace/analysis/report/views/selection.hpp>
#include <phasetrace/analysis/report/where_text.hpp>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The profile must outlive this object, and this object must outlive the row sources that it returns.
class job_lists {
public:
  explicit job_lists(const profile& all) : all_{all} {
    std::map<std::string, costs> by_program;
    for (const job_info& job : all.jobs) {
      jobs_.push_back(costs_of(job));
      add(jobs_.back(), by_program[program_of(job)]);
      add(jobs_.back(), whole_);
    }
    for (auto& [name, sums] : by_program) {
      programs_.push_back(sums);
      program_names_.push_back(name);
    }
  }

  job_lists(const job_lists&) = delete;
  job_lists& operator=(const job_lists&) = delete;

  row_source by_share() const {
    return job_rows("jobs that the build waited for", {"share", "share/%", "wall"});
  }
  row_source longest() const { return job_rows("longest jobs", {"self", "cpu", "in_phases", "start"}); }
  row_source largest() const { return job_rows("largest jobs", {"memory", "wall"}); }

  row_source programs() const {
    row_source source =
        rows_of(programs_, "programs", {"cpu", "cpu/%", "in_phases", "share", "share/%", "count"});
    source.describe = [this](std::size_t at) { return table_row{program_names_[at]}; };
    return source;
  }

  std::vector<row_source> sources() const {
    std::vector<row_source> made{by_share(), longest(), programs()};
    if (whole_.memory)
      made.insert(made.end() - 1, largest());
    return made;
  }

  report_table jobs_at_once() const {
    constexpr std::size_t most_rows = 9;
    const std::vector<std::int64_t> times = ns_by_jobs_at_once();
    const std::size_t step = (times.size() + most_rows - 1) / most_rows;
    report_table table{"jobs working at once", {{"wall", quantity::time}, {"wall/%", quantity::percent}}};
    for (std::size_t least = 0, most = 0; least < times.size(); least = most + 1) {
      most = least < 2 ? least : std::min(least + step, times.size()) - 1;
      std::int64_t ns = 0;
      for (std::size_t count = least; count <= most; ++count)
        add_capped(ns, times[count]);
      if (ns != 0)
        table.rows.push_back({least == most ? std::to_string(least) : fmt::format("{} to {}", least, most),
                              {},
                              {ns, 100 * static_cast<double>(ns) / wall_ns()}});
    }
    return table;
  }

  /// "1.9 jobs were working at once on average, and 8 at most".
  std::string describe_concurrency() const {
    const std::vector<std::int64_t> times = ns_by_jobs_at_once();
    double sum = 0;
    for (std::size_t count = 0; count < times.size(); ++count)
      sum += static_cast<double>(count) * static_cast<double>(times[count]);
    return fmt::format("{:.1f} jobs were working at once on average, and {} at most", sum / wall_ns(),
                       std::max<std::size_t>(times.size(), 1) - 1);
  }

private:
  using amount = std::optional<std::int64_t>;

  struct costs {
    amount share, self, wall, cpu, in_phases, count, memory, start;
  };

  costs costs_of(const job_info& job) const {
    return {job.wall_share_ns,
            job.self_ns,
            job.wall_ns,
            job.cpu_ns,
            job.in_phases_ns != 0 ? amount{job.in_phases_ns} : amount{},
            1,
            job.peak_rss_bytes,
            job.start_ns - all_.runs[job.run].start_ns};
  }

  static void add(const costs& added, costs& sums) {
    for (const auto member :
         {&costs::share, &costs::self, &costs::wall, &costs::cpu, &costs::in_phases, &costs::count})
      if (added.*member)
        add_capped((sums.*member).emplace((sums.*member).value_or(0)), *(added.*member));
    sums.memory = std::max(sums.memory, added.memory);
    sums.start = std::min(sums.start.value_or(INT64_MAX), *added.start);
  }

  double wall_ns() const {
    double sum = 0;
    for (const run_info& run : all_.runs)
      sum += static_cast<double>(run.wall_ns);
    return std::max(sum, 1.0);
  }

  std::vector<std::int64_t> ns_by_jobs_at_once() const {
    std::vector<std::int64_t> times;
    for (const run_info& run : all_.runs) {
      times.resize(std::max(times.size(), run.ns_by_jobs_at_once.size()));
      for (std::size_t count = 0; count < run.ns_by_jobs_at_once.size(); ++count)
        add_capped(times[count], run.ns_by_jobs_at_once[count]);
    }
    return times;
  }

  /// `columns` are the default columns. The CPU time and `in_phases` are left out if no job has a value.
  row_source rows_of(const std::vector<costs>& rows, std::string title,
                     const std::vector<std::string>& columns) const {
    row_source source{std::move(title), rows.size(), {}, {}, {}};
    const auto add_column = [&](const char* name, quantity kind, const char* meaning, amount costs::*member,
                                bool adds_up) {
      const auto read = [&rows, member](std::size_t at) {
        return rows[at].*member ? cell{*(rows[at].*member)} : std::nullopt;
      };
      source.available.bases.push_back(
          {name, kind, meaning, read,
           adds_up ? std::optional{static_cast<double>((whole_.*member).value_or(0))} : std::nullopt});
    };
    add_column("share", quantity::time,
               "of the wall time, each instant being split among the jobs that were working", &costs::share,
               true);
    add_column("self", quantity::time, "wall time, less waiting for the jobs that it started", &costs::self,
               true);
    add_column("wall", quantity::time, "from its start to its end", &costs::wall, true);
    add_column("cpu", quantity::time, "CPU time, without the jobs that it started", &costs::cpu, true);
    add_column("in_phases", quantity::time, "time that its threads worked in phases", &costs::in_phases,
               true);
    add_column("memory", quantity::size, "peak of resident memory", &costs::memory, false);
    add_column("start", quantity::time, "since the start of the run", &costs::start, false);
    add_column("count", quantity::plain, "jobs", &costs::count, true);
    source.available.calls = source.available.bases.back().read;
    for (const std::string& name : columns)
      if ((whole_.cpu || !starts_with(name, "cpu")) && (whole_.in_phases || name != "in_phases"))
        source.usual_columns.push_back(name);
    return source;
  }

  row_source job_rows(std::string title, const std::vector<std::string>& columns) const {
    row_source source = rows_of(jobs_, std::move(title), columns);
    source.describe = [this](std::size_t at) {
      const job_info& job = all_.jobs[at];
      const bool has_ended = job.state != job_state::running && job.state != job_state::unknown;
      return table_row{short_command(job),
                       all_.runs.size() > 1 ? fmt::format("run {}", job.run + 1) : "",
                       {},
                       job.has_failed() ? "[failed]"
                       : has_ended      ? ""
                                        : "[incomplete]"};
    };
    return source;
  }

  const profile& all_;
  std::vector<costs> jobs_, programs_;
  std::vector<std::string> program_names_;
  costs whole_;
};

inline result<view_content> jobs_view(const profile& all, const view_options& given) {
  constexpr std::size_t usual_top = 10;
  if (all.jobs.empty())
    return view_content{{},
                        {"There are no jobs; record with phasetrace run --hook jobs, or name a .ninja_log."}};
  view_options options = given;
  options.top = options.top.value_or(usual_top);
  const job_lists lists{all};
  view_content content;
  for (const row_source& source : lists.sources()) {
    view_options own = options;
    // Memory peaks cannot be added up, so a row has no share to compare with a threshold.
    own.threshold_percent = source.usual_columns[0] == "memory" ? std::nullopt : own.threshold_percent;
    result<report_table> table = list_of(source, own);
    if (!table)
      return failure{table.error()};
    content.tables.push_back(std::move(*table));
  }
  content.tables.push_back(lists.jobs_at_once());
  content.remarks.push_back(lists.describe_concurrency() + '.');
  if (std::any_of(all.runs.begin(), all.runs.end(),
                  [](const run_info& run) { return run.hooks.empty() && !run.command.empty(); }))
    content.remarks.emplace_back("Without --hook, the command is one job with all that it started.");
  if (all.runs.size() > 1)
    content.remarks.push_back(
        fmt::format("These are {} runs; --latest takes only the last.", all.runs.size()));
  return content;
}

inline std::vector<base_column> jobs_metrics(const profile& /*all*/) {
  const profile none;
  std::vector<base_column> bases = job_lists{none}.longest().available.bases;
  for (base_column& each : bases)
    each.read = nullptr;
  return bases;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
