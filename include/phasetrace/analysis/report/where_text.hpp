// Text that says which phases processes are in, or were in when they stopped.
#pragma once

#include <phasetrace/analysis/report/command_names.hpp>
#include <phasetrace/analysis/report/failures.hpp>
#include <phasetrace/analysis/report/position_text.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Uses Linux's signal numbers, because jobs are recorded only on Linux.
inline std::string name_of_signal(int signal) {
  constexpr std::string_view names[] = {"",    "HUP",  "INT", "QUIT", "ILL", "TRAP", "ABRT", "",
                                        "FPE", "KILL", "",    "SEGV", "",    "PIPE", "ALRM", "TERM"};
  const std::string_view name = static_cast<std::size_t>(signal) < std::size(names) ? names[signal] : "";
  return fmt::format("signal {}", signal) + (name.empty() ? "" : fmt::format(" (SIG{})", name));
}

/// Returns "" unless the job failed.
inline std::string describe_failure(const job_info& job) {
  // A lower peak of memory is no sign of trouble, so it is shown only if the job ran out of memory.
  constexpr std::int64_t much_memory = std::int64_t{256} << 20U;
  const std::string time = format_time(job.wall_ns);
  const std::string memory = job.peak_rss_bytes.value_or(0) >= (job.is_out_of_memory ? 1 : much_memory)
                                 ? ", at " + format_size(static_cast<double>(*job.peak_rss_bytes))
                                 : "";
  if (job.is_timed_out)
    return (job.state == job_state::running ? "running for " + time + ", past the time limit"
                                            : "stopped at the time limit, after " + time) +
           memory;
  if (job.is_out_of_memory)
    return "died after " + time + ", killed as out of memory" + memory;
  if (job.signal)
    return "died after " + time + " of " + name_of_signal(*job.signal) + memory;
  return job.has_failed()
             ? fmt::format("failed after {} with exit status {}{}", time, *job.exit_status, memory)
             : "";
}

inline std::string describe_state(const job_or_process& whom) {
  const std::string time =
      format_time(whom.process != nullptr ? whom.process->duration_ns : whom.job->wall_ns);
  if (whom.job != nullptr && whom.job->has_failed())
    return describe_failure(*whom.job);
  if (whom.process == nullptr)
    return whom.is_running() ? "running for " + time + ", with no recording"
                             : "was not seen to end; it ran for " + time + " or more";
  const process_info& process = *whom.process;
  if (process.state == process_state::running)
    return "running for " + time;
  if (process.state == process_state::died)
    return "died after " + time + " or more" +
           (has_anything_open(process) ? "" : ", in no phase (or left by _exit or exec)");
  if (process.exit_status.value_or(0) != 0)
    return fmt::format("failed after {} with exit status {}", time, *process.exit_status);
  return "finished after " + time + (has_anything_open(process) ? ", with phases open" : "");
}

inline std::string describe_threads(const process_info& process, std::size_t width, bool is_brief) {
  std::string text;
  for (const thread_position& position : process.open) {
    if (position.thread != process.pid || process.open.size() > 1 || position.task != 0)
      text += fmt::format("  thread {} ({}){}\n", position.thread, printable(position.thread_name),
                          position.task != 0 ? fmt::format(", running task {}", position.task) : "");
    text += describe_position(position, width, is_brief);
  }
  for (const thread_position& position : process.open_spans)
    text += fmt::format("  spans of thread {} ({})\n", position.thread, printable(position.thread_name)) +
            describe_position(position, width, is_brief);
  constexpr std::size_t most_tasks = 10;
  for (std::size_t at = 0; at < std::min(process.suspended.size(), most_tasks); ++at)
    text += fmt::format("  task {}, suspended\n", process.suspended[at].task) +
            describe_position(process.suspended[at], width, is_brief);
  if (process.suspended.size() > most_tasks)
    text += "  " +
            counted(process.suspended.size() - most_tasks, "more suspended task has",
                    "more suspended tasks have") +
            " run for less; --json lists all\n";
  return text;
}

inline std::string describe_whereabouts(const job_or_process& whom, std::size_t width,
                                        bool is_brief = false) {
  const process_info* const process = whom.process;
  const std::string ending =
      fmt::format(" (pid {}): {}", process != nullptr ? process->pid : whom.job->pid,
                  describe_state(whom) + (whom.is_ignored ? "; the command still succeeded" : ""));
  return fitted(process != nullptr ? short_command(*process) : short_command(*whom.job),
                width - std::min(width * 3 / 4, ending.size())) +
         ending + '\n' + (process != nullptr ? describe_threads(*process, width, is_brief) : "");
}

/// "3 processes: 1 running, 2 finished".
inline std::string count_states(const profile& all) {
  constexpr std::string_view names[] = {"running", "died", "failed", "finished"};
  std::size_t counts[std::size(names)] = {};
  for (const process_info& each : all.processes)
    ++counts[each.state == process_state::running ? 0
             : each.state == process_state::died  ? 1
             : has_failed(all, each)              ? 2
                                                  : 3];
  std::string text = counted(all.processes.size(), "process", "processes");
  const char* separator = ": ";
  for (std::size_t at = 0; at < std::size(names); ++at)
    if (counts[at] != 0)
      text += fmt::format("{}{} {}", std::exchange(separator, ", "), counts[at], names[at]);
  return text;
}

/// Lists what is still running and then what failed, each in the order of `failures_of`. Processes that ended
/// cleanly follow, but if the profile has many processes, the clean ones are only counted.
inline std::string describe_all_whereabouts(const profile& all, std::size_t width) {
  constexpr std::size_t few = 10;
  std::string text = all.processes.size() > 1 ? count_states(all) + '\n' : "";
  const std::vector<job_or_process> failures = failures_of(all);
  for (const bool is_running : {true, false})
    for (const job_or_process& each : failures)
      text += each.is_running() == is_running ? describe_whereabouts(each, width) : "";
  for (const process_info& process : all.processes)
    if (process.state == process_state::finished && !has_failed(all, process) &&
        (!ended_cleanly(process) || all.processes.size() <= few))
      text += describe_whereabouts({&process, nullptr}, width);
  return text.empty() && !all.jobs.empty()
             ? counted(all.jobs.size(), "job has", "jobs have") + " ended, with no recording\n"
             : text;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
