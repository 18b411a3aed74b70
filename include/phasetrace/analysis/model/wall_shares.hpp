// Splitting a run's wall time among its jobs.
#pragma once

#include <phasetrace/analysis/model/job_model.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A job counts as *working* while it runs and none of its children does. If its CPU time shows that it kept
/// running in parallel with its children, it works for as long as it runs. An *idle* job hardly uses the
/// processor, like `sleep` or `tee`. It gets a share of the wall time only while no busy job is working.
class wall_splitter {
public:
  /// Sets each job's `self_ns` and `wall_share_ns`, and the run's `ns_by_jobs_at_once`.
  static void split(run_info& run, std::vector<job_info>& jobs) {
    wall_splitter{run, jobs}.sweep();
    wall_splitter second{run, jobs};
    second.classify_by_self_times();
    second.sweep();
  }

private:
  struct job_now {
    bool is_running = false, is_idle = false, works_beside_children = false;
    std::size_t children = 0;
    double share_ns = 0;
  };

  /// `groups_[0]` is the busy jobs, and `groups_[1]` is the idle jobs.
  struct group {
    std::size_t working = 0;
    /// A running sum: the share that a job would have by now, if it had been working in this group from the
    /// start.
    double share_ns = 0;
  };

  wall_splitter(run_info& run, std::vector<job_info>& jobs)
      : run_{run}, jobs_{jobs}, states_(run.job_count) {}

  void classify_by_self_times() {
    for (std::size_t at = 0; at < run_.job_count; ++at) {
      const job_info& job = jobs_[run_.first_job + at];
      const std::int64_t cpu_ns = job.cpu_ns.value_or(job.self_ns);
      states_[at].is_idle = cpu_ns < job.self_ns / 100;
      states_[at].works_beside_children = cpu_ns / 2 > job.self_ns && cpu_ns > job.wall_ns / 4;
    }
  }

  void sweep() {
    std::vector<std::pair<std::int64_t, std::size_t>> changes;
    for (std::size_t at = 0; at < run_.job_count; ++at) {
      job_info& job = jobs_[run_.first_job + at];
      job.self_ns = 0;
      changes.insert(changes.end(), {{job.start_ns - run_.start_ns, at}, {job.end_ns() - run_.start_ns, at}});
    }
    std::sort(changes.begin(), changes.end());
    run_.ns_by_jobs_at_once.clear();
    for (const auto& [at_ns, job] : changes) {
      advance_to(at_ns);
      change(job, [](job_now& state) { state.is_running = !state.is_running; });
      const bool has_begun = states_[job].is_running;
      if (const std::size_t parent = jobs_[run_.first_job + job].parent; parent != no_job)
        change(parent - run_.first_job,
               [has_begun](job_now& state) { has_begun ? ++state.children : --state.children; });
    }
    for (std::size_t at = 0; at < run_.job_count; ++at)
      jobs_[run_.first_job + at].wall_share_ns = std::llround(states_[at].share_ns);
  }

  void advance_to(std::int64_t at_ns) {
    const std::int64_t length_ns = at_ns - std::exchange(now_ns_, at_ns);
    group& active = groups_[0].working != 0 ? groups_[0] : groups_[1];
    if (length_ns == 0)
      return;
    if (active.working != 0)
      active.share_ns += static_cast<double>(length_ns) / static_cast<double>(active.working);
    run_.ns_by_jobs_at_once.resize(std::max(run_.ns_by_jobs_at_once.size(), active.working + 1));
    run_.ns_by_jobs_at_once[active.working] += length_ns;
  }

  /// Applies a change to a job's state. The job's share and self time are differences of running sums: each
  /// sum is subtracted when the job starts working, and added when it stops.
  template <class Change>
  void change(std::size_t at, Change apply) {
    job_now& state = states_[at];
    const auto works = [&state] {
      return state.is_running && (state.children == 0 || state.works_beside_children);
    };
    const bool worked = works();
    apply(state);
    if (worked == works())
      return;
    group& own = groups_[state.is_idle ? 1 : 0];
    worked ? --own.working : ++own.working;
    state.share_ns += worked ? own.share_ns : -own.share_ns;
    jobs_[run_.first_job + at].self_ns += worked ? now_ns_ : -now_ns_;
  }

  run_info& run_;
  std::vector<job_info>& jobs_;
  std::vector<job_now> states_;
  group groups_[2];
  std::int64_t now_ns_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
