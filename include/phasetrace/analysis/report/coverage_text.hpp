// Text about the jobs' CPU time that phases do not explain.
#pragma once

#include <phasetrace/analysis/model/coverage.hpp>
#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/report/command_names.hpp>
#include <phasetrace/analysis/report/text/terminal_text.hpp>

#include <map>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Names the programs with the most CPU time outside phases: "as (3.1 s in 12 jobs), ld app (1.0 s)".
inline std::string name_unexplained_jobs(const profile& all) {
  constexpr std::size_t most = 3, longest_name = 40;
  struct program_cost {
    std::int64_t ns = 0, largest_ns = 0;
    std::uint64_t jobs = 0;
    const job_info* largest = nullptr;
  };
  std::map<std::string, program_cost> by_program;
  for (const job_info& job : all.jobs) {
    program_cost& sums = by_program[program_of(job)];
    const std::int64_t ns = job.cpu_ns.value_or(0) - job.explained_ns;
    add_capped(sums.ns, ns);
    ++sums.jobs;
    if (sums.largest == nullptr || ns > sums.largest_ns)
      sums = {sums.ns, ns, sums.jobs, &job};
  }
  std::vector<program_cost> costs;
  costs.reserve(by_program.size());
  for (const auto& [name, sums] : by_program)
    costs.push_back(sums);
  sort_stably(costs, [](const program_cost& a, const program_cost& b) { return a.ns > b.ns; });
  std::string text;
  for (std::size_t at = 0; at < std::min(most, costs.size()) && costs[at].ns >= costs[0].ns / 20; ++at) {
    const job_info& job = *costs[at].largest;
    const bool is_one = costs[at].largest_ns >= costs[at].ns - costs[at].ns / 10;
    text += fmt::format(
        "{}{}{} ({}{})", at == 0 ? "" : ", ",
        fitted(is_one ? short_command(job) : program_of(job), longest_name),
        job.unseen_children_ns.value_or(0) > job.cpu_ns.value_or(0) / 10 ? " and what it started" : "",
        format_time(is_one ? costs[at].largest_ns : costs[at].ns),
        is_one ? "" : " in " + counted(costs[at].jobs, "job", "jobs"));
  }
  return text;
}

/// Returns one printable sentence, or "" unless the coverage is poor.
inline std::string describe_poor_coverage(const profile& all) {
  const job_coverage coverage = coverage_of(all);
  if (!coverage.is_poor())
    return {};
  const bool lacks_hooks = std::any_of(all.jobs.begin(), all.jobs.end(), [&](const job_info& job) {
    const std::string& hooks = all.runs[job.run].hooks;
    return hooks == "jobs" || (hooks.empty() && job.unseen_children_ns.value_or(0) - job.explained_ns >
                                                    job.cpu_ns.value_or(0) / 10);
  });
  return fmt::format("phases explain only {} of the jobs' {} of CPU time; the rest is in {}{}",
                     format_percent(coverage.explained_ns, coverage.cpu_ns), format_time(coverage.cpu_ns),
                     name_unexplained_jobs(all), lacks_hooks ? "; run with --hook all to see more" : "");
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
