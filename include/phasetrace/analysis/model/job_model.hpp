// The runs of a profile, and their jobs. Only the `phasetrace` command reads them.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr std::size_t no_job = SIZE_MAX;

/// A job is `replaced` when its process calls `exec`. Its state is `unknown` if it was killed together with
/// its parent.
enum class job_state : std::uint8_t { running, exited, killed, replaced, unknown };

constexpr std::string_view name_of(job_state state) noexcept {
  constexpr std::string_view names[] = {"running", "exited", "killed", "replaced", "unknown"};
  return names[static_cast<std::size_t>(state)];
}

/// One program in one process. The job includes any children that the program forked and that did not call
/// `exec`.
struct job_info {
  /// Indices into `profile::runs` and `profile::jobs`. A parent comes before its children.
  std::size_t run = 0, parent = no_job;
  /// Both are 0 for a job from Ninja's log. `command` then holds the name of the job's output.
  std::uint32_t pid = 0, parent_pid = 0;
  std::vector<std::string> command;
  /// `start_ns` counts from the Unix epoch. `wall_ns` is how long the job is known to have run.
  std::int64_t start_ns = 0, wall_ns = 0;
  /// Both exclude the jobs that this job started.
  std::optional<std::int64_t> cpu_ns, peak_rss_bytes;
  /// If false, the programs that this job started may not be listed as jobs, and `cpu_ns` then includes their
  /// CPU time.
  bool sees_children = false;
  /// The part of `cpu_ns` that those unlisted programs used, if it is known.
  std::optional<std::int64_t> unseen_children_ns;

  job_state state = job_state::unknown;
  std::optional<int> exit_status, signal;
  bool is_out_of_memory = false;
  /// The job was running when the launcher's time limit passed.
  bool is_timed_out = false;

  /// `in_phases_ns` is the time that the job's threads spent in phases, less waiting. `explained_ns` is the
  /// part of the job's CPU time that those phases explain.
  std::int64_t in_phases_ns = 0, explained_ns = 0;
  /// The job's wall time, less the time that it waited for the jobs that it started.
  std::int64_t self_ns = 0;
  /// The job's share of the run's wall time. Each instant is split equally among the jobs that were working.
  std::int64_t wall_share_ns = 0;

  std::int64_t end_ns() const noexcept { return start_ns + wall_ns; }
  bool has_failed() const noexcept { return signal || exit_status.value_or(0) != 0 || is_timed_out; }
};

struct run_info {
  std::string id, host;
  /// The path of the run's manifest, or of Ninja's log.
  std::string path;
  /// The names of the hooks, separated by commas.
  std::string hooks;
  /// Empty for a build in Ninja's log.
  std::vector<std::string> command;
  /// The last job in the command's process. The command ended when this job did.
  std::size_t last_of_command = no_job;
  /// The run's jobs are contiguous in `profile::jobs`.
  std::size_t first_job = 0, job_count = 0;
  std::int64_t start_ns = 0, wall_ns = 0;
  /// Summed over the run's jobs.
  std::optional<std::int64_t> cpu_ns;
  std::int64_t in_phases_ns = 0;
  /// Element `n` is the time during which exactly `n` jobs were working.
  std::vector<std::int64_t> ns_by_jobs_at_once;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
