// What went wrong in a profile's runs: the causes, without the jobs that failed only because of them.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/sort.hpp>

#include <algorithm>
#include <tuple>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A process, a job, or a process that is a job. Both point into the profile.
struct job_or_process {
  const process_info* process = nullptr;
  const job_info* job = nullptr;

  bool is_running() const noexcept {
    return process != nullptr ? process->state == process_state::running : job->state == job_state::running;
  }
  std::int64_t wall_ns() const noexcept { return job != nullptr ? job->wall_ns : process->duration_ns; }
};

inline bool ended_cleanly(const process_info& process) noexcept {
  return process.state == process_state::finished && !has_anything_open(process);
}

inline bool has_failed(const profile& all, const process_info& process) noexcept {
  const job_info* const job = own_job(all, process);
  return process.state == process_state::died || process.exit_status.value_or(0) != 0 ||
         (job != nullptr && job->has_failed());
}

/// By job: whether it failed, as did each job above it. Builds ignore the failure of a `grep`, or of a probe.
inline std::vector<bool> failures_that_spread(const profile& all) {
  std::vector<bool> spread(all.jobs.size());
  std::vector<bool> is_unsound(all.jobs.size());
  for (std::size_t at = 0; at < all.jobs.size(); ++at) {
    const job_info& job = all.jobs[at];
    const std::size_t command = all.runs[job.run].last_of_command;
    const bool is_lost = job.state == job_state::unknown;
    const bool is_under_failure = job.parent != no_job
                                      ? is_unsound[job.parent]
                                      : command != no_job && (all.jobs[command].has_failed() ||
                                                              all.jobs[command].state == job_state::unknown);
    spread[at] = is_under_failure && (job.has_failed() || is_lost);
    is_unsound[at] = spread[at] || (is_under_failure && job.state == job_state::replaced);
  }
  return spread;
}

/// What failed, and then what still runs; the likeliest cause first.
inline std::vector<job_or_process> failures_of(const profile& all) {
  // A pipe's reader that leaves early ends the writer with this signal, as it should.
  constexpr int broken_pipe = 13;
  const std::vector<bool> spread = failures_that_spread(all);
  std::vector<job_or_process> found;
  std::vector<bool> is_explained(all.jobs.size()), has_running_child(all.jobs.size());
  for (const process_info& process : all.processes) {
    const bool is_listed = has_failed(all, process) || process.state == process_state::running;
    if (is_listed)
      found.push_back({&process, own_job(all, process)});
    if (is_listed && process.job < all.jobs.size())
      is_explained[process.job] = true;
  }
  for (std::size_t at = all.jobs.size(); at-- != 0;) {
    const job_info& job = all.jobs[at];
    const bool is_running = job.state == job_state::running;
    // A signal is a cause by itself, unless it ended the job's children too.
    const bool is_cause = spread[at] || job.signal.value_or(broken_pipe) != broken_pipe;
    if (!is_explained[at] && (is_cause || (is_running && !has_running_child[at])))
      found.push_back({nullptr, &job});
    if (job.parent != no_job) {
      is_explained[job.parent] = is_explained[job.parent] || spread[at];
      has_running_child[job.parent] = has_running_child[job.parent] || is_running;
    }
  }
  std::vector<std::size_t> causes_below(all.jobs.size());
  for (std::size_t at = 0; at < all.jobs.size(); ++at)
    if (spread[at] && all.jobs[at].parent != no_job)
      ++causes_below[all.jobs[at].parent];
  const auto rank = [&](const job_or_process& each) {
    const std::size_t job =
        each.job != nullptr ? static_cast<std::size_t>(each.job - all.jobs.data()) : each.process->job;
    const bool is_known = job < all.jobs.size();
    return std::tuple{!each.is_running(),
                      is_known && spread[job],
                      each.job == nullptr || causes_below[job] == 0,
                      each.job != nullptr && each.job->is_out_of_memory,
                      each.process != nullptr,
                      each.wall_ns()};
  };
  sort_stably(found, [&](const job_or_process& a, const job_or_process& b) { return rank(a) > rank(b); });
  return found;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
