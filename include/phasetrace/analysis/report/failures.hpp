// Finding the root causes of failure in a profile's runs, without the jobs that failed only as a consequence.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/report/command_names.hpp>

#include <algorithm>
#include <tuple>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A process, a job, or a process that is also a job. Each pointer is null or points into the profile.
struct job_or_process {
  const process_info* process = nullptr;
  const job_info* job = nullptr;
  /// True if this process or job failed but its run's command still succeeded.
  bool is_ignored = false;

  bool is_running() const noexcept {
    return process != nullptr ? process->state == process_state::running : job->state == job_state::running;
  }
};

inline bool ended_cleanly(const process_info& process) noexcept {
  return process.state == process_state::finished && !has_anything_open(process);
}

inline bool has_failed(const profile& all, const process_info& process) noexcept {
  const job_info* const job = own_job(all, process);
  return process.state == process_state::died || process.exit_status.value_or(0) != 0 ||
         (job != nullptr && job->has_failed());
}

/// Returns the `last_of_command` job of the run that contains `job`, or null if the run has no command.
inline const job_info* command_around(const profile& all, std::size_t job) noexcept {
  const std::size_t command = job < all.jobs.size() ? all.runs[all.jobs[job].run].last_of_command : no_job;
  return command != no_job ? &all.jobs[command] : nullptr;
}

/// Returns, for each job, whether its failure propagated up to the run's command. Builds ignore some
/// failures, such as that of a `grep` or a configure probe. So a failed job is taken not to have caused its
/// parent's failure if the parent started another job afterwards. The exception is make and ninja, which can
/// keep going after a real failure, as with `make -k`.
inline std::vector<bool> failures_that_spread(const profile& all) {
  const auto is_bad = [](const job_info& job) { return job.has_failed() || job.state == job_state::unknown; };
  std::vector<std::int64_t> last_start_ns(all.jobs.size());
  for (const job_info& job : all.jobs)
    if (job.parent != no_job)
      last_start_ns[job.parent] = std::max(last_start_ns[job.parent], job.start_ns);
  const auto is_final = [&](const job_info& job) {
    return job.parent == no_job || job.end_ns() >= last_start_ns[job.parent];
  };
  std::vector<bool> has_final_failure(all.jobs.size()), spread(all.jobs.size()), is_unsound(all.jobs.size());
  for (const job_info& job : all.jobs)
    if (job.parent != no_job && is_bad(job) && is_final(job))
      has_final_failure[job.parent] = true;
  for (std::size_t at = 0; at < all.jobs.size(); ++at) {
    const job_info& job = all.jobs[at];
    const job_info* const command = command_around(all, at);
    const bool is_under_failure =
        job.parent != no_job ? is_unsound[job.parent] : command != nullptr && is_bad(*command);
    spread[at] = is_under_failure && is_bad(job) &&
                 (is_final(job) || (!has_final_failure[job.parent] &&
                                    is_one_of(program_of(all.jobs[job.parent]), {"make", "gmake", "ninja"})));
    is_unsound[at] = spread[at] || (is_under_failure && job.state == job_state::replaced);
  }
  return spread;
}

/// SIGHUP, SIGINT, SIGPIPE and SIGTERM are not crashes: scripts use them to stop their helpers on purpose.
inline bool has_crashed(const job_info& job) noexcept {
  return job.signal && *job.signal != 1 && *job.signal != 2 && *job.signal != 13 && *job.signal != 15;
}

/// Returns what failed, with the likeliest cause first, and then what is still running.
inline std::vector<job_or_process> failures_of(const profile& all) {
  const std::vector<bool> spread = failures_that_spread(all);
  const auto is_ignored = [&all](std::size_t job) {
    const job_info* const command = command_around(all, job);
    return command != nullptr && command->exit_status == 0 && !command->is_timed_out;
  };
  std::vector<job_or_process> found;
  std::vector<bool> is_listed(all.jobs.size()), has_cause_below(all.jobs.size()),
      has_running_child(all.jobs.size());
  for (const process_info& process : all.processes) {
    if (!has_failed(all, process) && process.state != process_state::running)
      continue;
    found.push_back({&process, own_job(all, process), has_failed(all, process) && is_ignored(process.job)});
    if (process.job < all.jobs.size())
      is_listed[process.job] = true;
  }
  for (std::size_t at = all.jobs.size(); at-- != 0;) {
    const job_info& job = all.jobs[at];
    const bool is_running = job.state == job_state::running;
    if (!is_listed[at] && !has_cause_below[at] &&
        (spread[at] || has_crashed(job) || (is_running && !has_running_child[at])))
      found.push_back({nullptr, &job, !is_running && is_ignored(at)});
    if (job.parent != no_job) {
      has_cause_below[job.parent] = has_cause_below[job.parent] || spread[at];
      has_running_child[job.parent] = has_running_child[job.parent] || is_running;
    }
  }
  const auto rank = [&](const job_or_process& each) {
    const std::size_t job =
        each.job != nullptr ? static_cast<std::size_t>(each.job - all.jobs.data()) : each.process->job;
    const bool is_cause = job < all.jobs.size() && spread[job] && !has_cause_below[job];
    // A compile that hangs may be blocked and use no CPU time, so recorded processes are ranked by how long
    // they ran, less the time that they waited for their children. Other jobs are ranked by CPU time first,
    // because the oldest of them is often an idle helper such as `tee`.
    return std::tuple{!each.is_running(),
                      each.job != nullptr && each.job->is_out_of_memory,
                      is_cause,
                      each.process != nullptr,
                      each.process != nullptr ? 0 : each.job->cpu_ns.value_or(0),
                      each.job != nullptr ? each.job->self_ns : each.process->duration_ns};
  };
  sort_stably(found, [&](const job_or_process& a, const job_or_process& b) { return rank(a) > rank(b); });
  return found;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
