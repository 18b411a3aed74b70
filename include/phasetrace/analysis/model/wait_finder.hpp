// Finding the phases that waited for other threads, or for child processes.
//
// A recording does not say when a thread slept, so waits are inferred. A phase is taken to have waited for
// another thread or a child process if all of these hold:
//
//   - The other thread's or process's work began and ended within one call of the phase.
//   - The phase has enough self time to cover that work.
//   - The process's CPU time, if it is known, leaves room for the wait.
#pragma once

#include <phasetrace/analysis/model/job_table.hpp>
#include <phasetrace/analysis/model/subject_table.hpp>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class wait_finder {
public:
  struct wait {
    std::size_t process;
    text_id phase;
    subject_table::row_id subject;
    std::int64_t ns;
  };

  void add_call(const call_node& call, std::int64_t self_ns, subject_table::row_id subject,
                bool is_on_main_thread, bool is_outermost) {
    constexpr std::int64_t shortest_wait_ns = 100'000;
    if (call.end_ns < 0)
      return;
    const stretch calls{call.end_ns - call.total_ns, call.end_ns, std::max<std::uint64_t>(call.count, 1)};
    if (self_ns >= shortest_wait_ns)
      current_.nodes.push_back({calls, self_ns, call.name, subject, is_on_main_thread});
    if (is_outermost && !is_on_main_thread)
      other_threads_.push_back(calls);
  }

  /// Call after adding the process's calls. `wait::process` numbers the processes in the order that they are
  /// added.
  void add_process(const process_info& process, const job_table& jobs) {
    constexpr std::int64_t shortest_child_ns = 1'000'000;
    process_waits& added = processes_.emplace_back(std::exchange(current_, {}));
    std::sort(added.nodes.begin(), added.nodes.end(), [](const node& a, const node& b) {
      return std::pair{a.end_ns, b.start_ns} < std::pair{b.end_ns, a.start_ns};
    });
    match(std::exchange(other_threads_, {}), true, added.nodes);
    const bool is_childless =
        process.job != no_job && jobs[process.job].sees_children && jobs.children_of(process.job).empty();
    const auto is_needless = [&](const node& each) {
      return each.waiting_ns == 0 && (is_childless || each.self_ns < shortest_child_ns);
    };
    added.nodes.erase(std::remove_if(added.nodes.begin(), added.nodes.end(), is_needless), added.nodes.end());
    added.nodes.shrink_to_fit();
  }

  /// Call only once.
  std::vector<wait> finish(const std::vector<process_info>& processes, const job_table& jobs) {
    find_children(processes, jobs);
    std::vector<wait> waits;
    for (std::size_t at = 0; at < processes.size(); ++at) {
      const process_info& process = processes[at];
      std::vector<node>& nodes = processes_[at].nodes;
      const job_info* job =
          process.job != no_job && jobs[process.job].pid == process.pid ? &jobs[process.job] : nullptr;
      match(std::move(processes_[at].children), false, nodes);
      if (job != nullptr && job->cpu_ns && (job->sees_children || job->unseen_children_ns))
        hold_to_cpu_time(process, *job, nodes);
      for (const node& each : nodes)
        if (each.waiting_ns != 0)
          waits.push_back({at, each.phase, each.subject, each.waiting_ns});
    }
    return waits;
  }

private:
  /// The time that `count` calls took, since the start of the process. Only the last call's end is known, so
  /// the calls are assumed to have run back to back.
  struct stretch {
    std::int64_t start_ns, end_ns;
    std::uint64_t count;

    std::int64_t mean_ns() const noexcept {
      return (end_ns - start_ns) / static_cast<std::int64_t>(std::min<std::uint64_t>(count, INT64_MAX));
    }
  };

  struct node : stretch {
    std::int64_t self_ns;
    text_id phase;
    subject_table::row_id subject;
    bool is_on_main_thread;
    bool is_matched = false;
    std::int64_t waiting_ns = 0;
  };

  struct process_waits {
    /// In the order that they ended.
    std::vector<node> nodes;
    std::vector<stretch> children;
  };

  /// Returns the node whose last call most tightly encloses the last call of `work`, or null.
  static node* node_around(const stretch& work, bool needs_main_thread, std::vector<node>& nodes) {
    constexpr std::ptrdiff_t most_tried = 256;
    const auto first = std::partition_point(nodes.begin(), nodes.end(),
                                            [&](const node& each) { return each.end_ns < work.end_ns; });
    const auto last = first + std::min(most_tried, nodes.end() - first);
    const auto found = std::find_if(first, last, [&](const node& each) {
      const bool are_exact = each.count == 1 && work.count == 1;
      return (each.is_on_main_thread || !needs_main_thread) &&
             each.self_ns >= work.mean_ns() - work.mean_ns() / 10 &&
             each.end_ns - each.mean_ns() <= (are_exact ? work.start_ns : work.end_ns);
    });
    return found != last ? &*found : nullptr;
  }

  /// Returns the length of the union of the stretches. `work` must be sorted by end time, latest first.
  static std::int64_t length_of_all(const std::vector<stretch>& work) {
    std::int64_t length_ns = 0, counted_from = INT64_MAX;
    for (const stretch& each : work) {
      add_capped(length_ns, std::max<std::int64_t>(std::min(each.end_ns, counted_from) - each.start_ns, 0));
      counted_from = std::min(counted_from, each.start_ns);
    }
    return length_ns;
  }

  static void match(std::vector<stretch> work, bool needs_main_thread, std::vector<node>& nodes) {
    std::sort(work.begin(), work.end(),
              [](const stretch& a, const stretch& b) { return a.end_ns > b.end_ns; });
    std::map<text_id, std::vector<stretch>> awaited;
    const node* repeated = nullptr;
    for (const stretch& each : work) {
      node* const around = node_around(each, needs_main_thread, nodes);
      if (around != nullptr)
        around->is_matched = true;
      // Work that lies in no node's last call may lie in an earlier call. Attribute it to the most recently
      // matched node that has several calls.
      repeated = around != nullptr && around->count > 1 ? around : repeated;
      if (const node* waiter = around != nullptr ? around : repeated)
        awaited[waiter->phase].push_back(each);
    }
    for (const auto& [phase, stretches] : awaited)
      share_out(length_of_all(stretches), phase, needs_main_thread, nodes);
  }

  /// Distributes `waiting_ns` among the nodes of a phase, starting with the nodes that were seen to enclose
  /// other work.
  static void share_out(std::int64_t waiting_ns, text_id phase, bool needs_main_thread,
                        std::vector<node>& nodes) {
    std::int64_t matched_ns = 0;
    for (const node& each : nodes)
      add_capped(matched_ns, each.phase == phase && each.is_matched ? each.self_ns : 0);
    // A phase that mostly ran alone is more likely to have worked in parallel with a helper thread than to
    // have waited for it.
    if (needs_main_thread && waiting_ns < matched_ns / 2)
      return;
    for (const bool is_matched : {true, false}) {
      for (node& each : nodes) {
        if (each.phase != phase || each.is_matched != is_matched ||
            (needs_main_thread && !each.is_on_main_thread))
          continue;
        const std::int64_t part_ns = std::min(waiting_ns, each.self_ns - each.waiting_ns);
        each.waiting_ns += part_ns;
        waiting_ns -= part_ns;
      }
    }
  }

  static void hold_to_cpu_time(const process_info& process, const job_info& job, std::vector<node>& nodes) {
    const std::int64_t unseen_ns = job.unseen_children_ns.value_or(0), own_cpu_ns = *job.cpu_ns - unseen_ns;
    std::int64_t room_ns = std::max<std::int64_t>(job.wall_ns - process.in_phases_ns, 0) - own_cpu_ns,
                 waiting_ns = 0;
    add_capped(room_ns, process.in_phases_ns);
    for (const node& each : nodes)
      add_capped(waiting_ns, each.waiting_ns);
    for (node& each : nodes)
      each.waiting_ns = room_ns < waiting_ns / 2 ? 0 : each.waiting_ns;
    // `unseen_ns` is the CPU time of children that left no recording. If it is large and no wait was found,
    // assume that the node with the most self time waited for them. That node cannot have worked for longer
    // than its process's own CPU time.
    const auto longest = std::max_element(nodes.begin(), nodes.end(),
                                          [](const node& a, const node& b) { return a.self_ns < b.self_ns; });
    if (longest != nodes.end() && waiting_ns == 0 && unseen_ns > own_cpu_ns &&
        unseen_ns > longest->self_ns / 10)
      longest->waiting_ns = std::max<std::int64_t>(longest->self_ns - own_cpu_ns, 0);
  }

  void find_children(const std::vector<process_info>& processes, const job_table& jobs) {
    const auto add = [&](std::size_t parent, std::int64_t start_ns, std::int64_t length_ns) {
      constexpr std::int64_t longest_ns = INT64_MAX / 4;
      start_ns = std::clamp(start_ns - processes[parent].start_ns, -longest_ns, longest_ns);
      processes_[parent].children.push_back({start_ns, start_ns + std::min(length_ns, longest_ns), 1});
    };
    // Without the launcher, each process has its own run id, so the key omits the run id of a process that
    // has no job.
    using key = std::tuple<std::string_view, std::string_view, std::uint32_t>;
    const auto key_of = [](const process_info& relative, std::uint32_t pid) {
      return key{relative.host, relative.job != no_job ? std::string_view{relative.run_id} : "", pid};
    };
    std::map<key, std::size_t> by_pid;
    for (std::size_t at = 0; at < processes.size(); ++at)
      by_pid[key_of(processes[at], processes[at].pid)] = at;
    for (std::size_t at = 0; at < processes.size(); ++at) {
      const process_info& process = processes[at];
      const job_info* job = process.job != no_job ? &jobs[process.job] : nullptr;
      if (job != nullptr && job->pid == process.pid) {
        for (const std::size_t child : jobs.children_of(process.job))
          add(at, jobs[child].start_ns, jobs[child].wall_ns);
        continue;
      }
      // Find the nearest ancestor that has a recording. There is often a shell in between.
      std::vector<std::uint32_t> ancestors{process.parent_pid};
      while (ancestors.back() != 0 && ancestors.size() < limits::depth)
        ancestors.push_back(jobs.parent_of(process.run_id, ancestors.back()));
      ancestors.push_back(job != nullptr ? job->pid : 0);
      for (const std::uint32_t pid : ancestors) {
        if (const auto parent = by_pid.find(key_of(process, pid)); pid != 0 && parent != by_pid.end()) {
          add(parent->second, process.start_ns, process.duration_ns);
          break;
        }
      }
    }
  }

  process_waits current_;
  std::vector<stretch> other_threads_;
  std::vector<process_waits> processes_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
