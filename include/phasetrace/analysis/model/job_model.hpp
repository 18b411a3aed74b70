// The runs of a profile, and the programs that each of them ran. Only the command reads these.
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

/// `replaced` by another program, through `exec`. The end is `unknown` if the job was killed with its parent.
enum class job_state : std::uint8_t { running, exited, killed, replaced, unknown };

constexpr std::string_view name_of(job_state state) noexcept {
  constexpr std::string_view names[] = {"running", "exited", "killed", "replaced", "unknown"};
  return names[static_cast<std::size_t>(state)];
}

/// One program in one process, with the children that it forked and that became no other program.
struct job_info {
  /// Indices into the profile's lists. A parent comes before its children.
  std::size_t run = 0, parent = no_job;
  /// 0 in Ninja's log, where the command is the name of the output.
  std::uint32_t pid = 0, parent_pid = 0;
  std::vector<std::string> command;
  /// Since the Unix epoch, and for how long it is known to have run.
  std::int64_t start_ns = 0, wall_ns = 0;
  /// Without the jobs that it started.
  std::optional<std::int64_t> cpu_ns, peak_rss_bytes;
  /// If false, the programs that it started may be no jobs, and `cpu_ns` includes theirs.
  bool sees_children = false;
  /// That part of `cpu_ns`, where it is known.
  std::optional<std::int64_t> unseen_children_ns;

  job_state state = job_state::unknown;
  std::optional<int> exit_status, signal;
  bool is_out_of_memory = false;
  /// It ran when the launcher's time limit passed.
  bool is_timed_out = false;

  /// The time that its threads worked in phases, and the part of its CPU time that this explains.
  std::int64_t in_phases_ns = 0, explained_ns = 0;
  /// Its wall time, less that of waiting for the jobs that it started.
  std::int64_t self_ns = 0;
  /// Its part of the run's wall time, with each instant split among the jobs that were working.
  std::int64_t wall_share_ns = 0;

  std::int64_t end_ns() const noexcept { return start_ns + wall_ns; }
  bool has_failed() const noexcept { return signal || exit_status.value_or(0) != 0 || is_timed_out; }
};

struct run_info {
  std::string id, host;
  /// Of its manifest, or of Ninja's log.
  std::string path;
  /// With commas between.
  std::string hooks;
  /// Empty for a build in Ninja's log.
  std::vector<std::string> command;
  /// The job whose end was the command's.
  std::size_t last_of_command = no_job;
  /// Its jobs are side by side in the profile.
  std::size_t first_job = 0, job_count = 0;
  std::int64_t start_ns = 0, wall_ns = 0;
  /// Of all its jobs.
  std::optional<std::int64_t> cpu_ns;
  std::int64_t in_phases_ns = 0;
  /// For how long no job was working, then one, then two, and so on.
  std::vector<std::int64_t> ns_by_jobs_at_once;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
