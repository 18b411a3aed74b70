// Saying where processes are, or were when they stopped.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/text/terminal_text.hpp>
#include <phasetrace/support/parse.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The words of a command that are neither options nor, as far as can be told, their values.
inline std::vector<std::string> operands_of(const std::vector<std::string>& words) {
  constexpr std::string_view options_with_values[] = {"-o", "-MF",      "-MT",      "-MQ",
                                                      "-I", "-isystem", "-include", "-L"};
  // Clang's driver gives its compiler proper dozens of options with values, and the input last.
  const bool is_compiler_proper = words.size() > 2 && words[1] == "-cc1";
  std::vector<std::string> operands;
  for (std::size_t at = is_compiler_proper ? words.size() - 1 : 1; at < words.size(); ++at)
    if (!starts_with(words[at], "-") &&
        std::count(std::begin(options_with_values), std::end(options_with_values), words[at - 1]) == 0)
      operands.push_back(words[at]);
  return operands;
}

inline bool looks_like_file(std::string_view word) {
  return file_name_of(word).find('.') != std::string_view::npos && !parse_number(word);
}

/// The program and what look like its input files: "clang a.cpp". That tells a build's jobs apart, where
/// their whole command lines would not fit.
inline std::string short_command(const process_info& process) {
  if (process.command.empty())
    return process.session_name.empty() ? "process" : process.session_name;
  std::string text{file_name_of(process.command[0])};
  for (const std::string& word : operands_of(process.command))
    text += looks_like_file(word) ? ' ' + word : "";
  return text;
}

inline std::string describe_state(const process_info& process) {
  const std::string time = format_time(process.duration_ns);
  if (process.state == process_state::running)
    return "running for " + time;
  if (process.state == process_state::finished)
    return "finished after " + time + (has_anything_open(process) ? ", with phases open" : "");
  return "died after " + time + " or more" +
         (has_anything_open(process) ? "" : ", in no phase (or left by _exit or exec)");
}

/// "41.0 s in GVN on foo(), in a.cpp", and then a line for each enclosing phase.
inline std::string describe_position(const thread_position& position, std::size_t width) {
  constexpr std::size_t shown_at_each_end = 6;
  const auto& phases = position.phases;
  std::string text;
  for (std::size_t at = phases.size(); at-- != 0;) {
    if (at > shown_at_each_end && phases.size() - at > shown_at_each_end) {
      text += fmt::format("{:>12} {} more\n", "...", at + 1 - shown_at_each_end);
      at = shown_at_each_end;
      continue;
    }
    const unfinished_phase& phase = phases[at];
    std::string line =
        fmt::format("{:>12} in {}", format_time(phase.elapsed_ns), fitted(phase.name, width / 2));
    const auto input =
        std::find_if(phases.begin(), phases.end(), [](const auto& each) { return !each.subject.empty(); });
    const bool names_input =
        at + 1 == phases.size() && input != phases.end() && input->subject != phase.subject;
    const std::string ending = names_input ? ", in " + fitted(input->subject, width / 3) : "";
    if (!phase.subject.empty())
      line += " on " + fitted(phase.subject, width - std::min(width * 3 / 4, length_of(line + ending) + 4));
    text += line + ending + '\n';
  }
  return text;
}

inline std::string describe_whereabouts(const process_info& process, std::size_t width) {
  const std::string ending = fmt::format(" (pid {}): {}", process.pid, describe_state(process));
  std::string text =
      fitted(short_command(process), width - std::min(width * 3 / 4, ending.size())) + ending + '\n';
  for (const thread_position& position : process.open) {
    if (position.thread != process.pid || process.open.size() > 1 || position.task != 0)
      text += fmt::format("  thread {} ({}){}\n", position.thread, printable(position.thread_name),
                          position.task != 0 ? fmt::format(", running task {}", position.task) : "");
    text += describe_position(position, width);
  }
  for (const thread_position& position : process.open_spans)
    text += fmt::format("  spans of thread {} ({})\n", position.thread, printable(position.thread_name)) +
            describe_position(position, width);
  constexpr std::size_t most_tasks = 10;
  for (std::size_t at = 0; at < std::min(process.suspended.size(), most_tasks); ++at)
    text += fmt::format("  task {}, suspended\n", process.suspended[at].task) +
            describe_position(process.suspended[at], width);
  if (process.suspended.size() > most_tasks)
    text += "  " +
            counted(process.suspended.size() - most_tasks, "more suspended task has",
                    "more suspended tasks have") +
            " run for less; --json lists all\n";
  return text;
}

/// "3 processes: 1 running, 2 finished".
inline std::string count_states(const std::vector<process_info>& processes) {
  std::string text = counted(processes.size(), "process", "processes");
  const char* separator = ": ";
  for (const process_state state : {process_state::running, process_state::died, process_state::finished}) {
    const auto count = std::count_if(processes.begin(), processes.end(),
                                     [state](const process_info& each) { return each.state == state; });
    if (count != 0)
      text += fmt::format("{}{} {}", std::exchange(separator, ", "), count, name_of(state));
  }
  return text;
}

inline bool ended_cleanly(const process_info& process) noexcept {
  return process.state == process_state::finished && !has_anything_open(process);
}

/// Running processes first, the oldest on top; then those that died. Of many that ended well, only the count.
inline std::string describe_all_whereabouts(const profile& all, std::size_t width) {
  constexpr std::size_t few = 10;
  std::string text = all.processes.size() > 1 ? count_states(all.processes) + '\n' : "";
  for (const process_state state : {process_state::running, process_state::died, process_state::finished})
    for (const process_info& process : all.processes)
      if (process.state == state && (!ended_cleanly(process) || all.processes.size() <= few))
        text += describe_whereabouts(process, width);
  return text;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
