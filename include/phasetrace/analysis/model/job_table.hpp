// Holds the runs and jobs while a profile is being built, and finds the job that each recorded process
// belongs to.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/analysis/model/wall_shares.hpp>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// One run, in the form that every reader passes to the profile builder. Its job indices refer to `jobs`, not
/// to the profile's list.
struct run_jobs {
  run_info run;
  std::vector<job_info> jobs;
  /// Forked processes that did not call `exec`. Each one's `parent` is the job whose program it kept running.
  std::vector<job_info> forks;
  /// Maps pid to parent pid, for processes that are in neither `jobs` nor `forks`.
  std::map<std::uint32_t, std::uint32_t> parents;
};

class job_table {
public:
  const job_info& operator[](std::size_t job) const noexcept { return jobs_[job]; }
  std::size_t size() const noexcept { return jobs_.size(); }
  const std::vector<std::size_t>& children_of(std::size_t job) const noexcept { return children_[job]; }

  /// Call before adding the run's processes.
  void add(run_jobs added) {
    run_links& links = links_[added.run.id];
    links.parents = std::move(added.parents);
    const std::size_t first = jobs_.size();
    const auto shifted = [first](std::size_t job) { return job != no_job ? first + job : no_job; };
    run_info& run = runs_.emplace_back(std::move(added.run));
    links.command = run.last_of_command = shifted(run.last_of_command);
    run.first_job = first;
    run.job_count = added.jobs.size();
    run.start_ns = added.jobs.empty() ? run.start_ns : added.jobs[0].start_ns;
    children_.resize(first + added.jobs.size());
    for (job_info& job : added.jobs) {
      job.run = runs_.size() - 1;
      job.parent = shifted(job.parent);
      if (job.parent != no_job)
        children_[job.parent].push_back(jobs_.size());
      links.jobs.emplace(job.pid, jobs_.size());
      run.start_ns = std::min(run.start_ns, job.start_ns);
      jobs_.push_back(std::move(job));
    }
    for (job_info& fork : added.forks) {
      fork.parent = shifted(fork.parent);
      links.forks[fork.pid] = std::move(fork);
    }
  }

  /// Sets `process.job`. If the process seems to have died, but is known to have exited or called `exec`,
  /// also corrects its state and exit status. It is safe to call this again for the same process.
  void link(process_info& process) const {
    const auto found = links_.find(process.run_id);
    if (found == links_.end())
      return;
    const run_links& links = found->second;
    const auto fork = links.forks.find(process.pid);
    const job_info* own = fork != links.forks.end() ? &fork->second : nullptr;
    process.job = job_at(links, process.pid, process.start_ns);
    if (process.job != no_job && (own == nullptr || jobs_[process.job].end_ns() >= process.start_ns))
      own = &jobs_[process.job];
    else
      process.job = own != nullptr ? own->parent : job_at(links, process.parent_pid, process.start_ns);
    if (process.job == no_job && links.command != no_job && !jobs_[links.command].sees_children)
      process.job = links.command;
    if (own != nullptr && process.state == process_state::died &&
        (own->state == job_state::exited || own->state == job_state::replaced)) {
      process.state = process_state::finished;
      process.exit_status = own->exit_status;
    }
  }

  /// Returns the parent's pid, or 0 if it is unknown.
  std::uint32_t parent_of(const std::string& run_id, std::uint32_t pid) const {
    const auto run = links_.find(run_id);
    return run != links_.end() && run->second.parents.count(pid) != 0 ? run->second.parents.at(pid) : 0;
  }

  /// Call only once, after the processes have been added to `all`.
  void finish(profile& all) {
    count_nested_runs_once();
    std::vector<recorded_time> recorded(jobs_.size());
    for (const process_info& process : all.processes)
      if (process.job != no_job)
        add_process(process, jobs_[process.job], recorded[process.job]);
    for (std::size_t at = 0; at < jobs_.size(); ++at) {
      job_info& job = jobs_[at];
      run_info& run = runs_[job.run];
      job.explained_ns = explained_ns(job, recorded[at]);
      run.wall_ns = std::max(run.wall_ns, job.end_ns() - run.start_ns);
      add_capped(run.in_phases_ns, job.in_phases_ns);
      if (job.cpu_ns)
        add_capped(run.cpu_ns.emplace(run.cpu_ns.value_or(0)), *job.cpu_ns);
    }
    for (run_info& run : runs_)
      wall_splitter::split(run, jobs_);
    all.runs = std::move(runs_);
    all.jobs = std::move(jobs_);
  }

private:
  struct run_links {
    std::size_t command = no_job;
    /// Job indices by pid. Jobs with the same pid are in the order that they started.
    std::multimap<std::uint32_t, std::size_t> jobs;
    std::map<std::uint32_t, job_info> forks;
    std::map<std::uint32_t, std::uint32_t> parents;
  };

  struct recorded_time {
    /// `in_phases_ns` includes waiting. `wall_ns` is how long the job's processes are known to have run.
    std::int64_t in_phases_ns = 0, wall_ns = 0;
  };

  /// A pid can have several jobs, because of `exec` and pid reuse. Returns the last job with this pid that
  /// had started by `at_ns`, or the first if none had. Returns `no_job` if the pid has no jobs.
  std::size_t job_at(const run_links& links, std::uint32_t pid, std::int64_t at_ns) const {
    std::size_t found = no_job;
    for (auto [each, end] = links.jobs.equal_range(pid); each != end; ++each)
      found = found == no_job || jobs_[each->second].start_ns <= at_ns ? each->second : found;
    return found;
  }

  /// When runs are nested, the outer run sees the inner run's command as one job, which includes everything
  /// that the command started. Sets that job's CPU time to 0, because the inner run counts it too.
  void count_nested_runs_once() {
    constexpr std::int64_t launch_ns = 1'000'000'000;
    std::multimap<std::uint32_t, const run_info*> by_command;
    for (const run_info& run : runs_)
      if (run.last_of_command != no_job)
        by_command.emplace(jobs_[run.last_of_command].pid, &run);
    for (job_info& job : jobs_)
      for (auto [each, end] = by_command.equal_range(job.pid); each != end; ++each)
        if (job.parent != no_job && !job.sees_children && each->second != &runs_[job.run] &&
            each->second->host == runs_[job.run].host &&
            std::abs(each->second->start_ns - job.start_ns) < launch_ns)
          job.cpu_ns = 0;
  }

  static void add_process(const process_info& process, job_info& job, recorded_time& recorded) {
    const bool is_own = process.pid == job.pid;
    // If the launcher was killed, the recording may still show that the job is running.
    if (is_own && job.state == job_state::unknown && process.state == process_state::running)
      job.state = job_state::running;
    if (job.state == job_state::unknown || job.state == job_state::running)
      job.wall_ns = std::max(job.wall_ns, std::min(process.start_ns - job.start_ns, INT64_MAX / 4) +
                                              std::min(process.duration_ns, INT64_MAX / 4));
    add_capped(job.in_phases_ns, process.in_phases_ns - process.waiting_ns);
    add_capped(recorded.in_phases_ns, process.in_phases_ns);
    add_capped(recorded.wall_ns, is_own ? job.wall_ns : process.duration_ns);
  }

  /// Returns the part of the job's CPU time that its phases explain. Phases are timed in wall time, so they
  /// can exceed the CPU time of a job that had to share a processor. They are therefore taken to explain the
  /// same share of the CPU time as of the wall time, but never more than `job.in_phases_ns`.
  static std::int64_t explained_ns(const job_info& job, const recorded_time& recorded) {
    const std::int64_t cpu_ns = job.cpu_ns.value_or(0);
    const double share = static_cast<double>(recorded.in_phases_ns) /
                         static_cast<double>(std::max<std::int64_t>(recorded.wall_ns, 1));
    return std::min(job.in_phases_ns,
                    share < 1 ? static_cast<std::int64_t>(share * static_cast<double>(cpu_ns)) : cpu_ns);
  }

  std::vector<run_info> runs_;
  std::vector<job_info> jobs_;
  std::vector<std::vector<std::size_t>> children_;
  std::map<std::string, run_links> links_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
