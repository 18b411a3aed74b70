#include "timeout.hpp"

#include "hooks/table.hpp"
#include "output/console.hpp"

#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/report.hpp>

namespace phasetrace::cli {
namespace {

bool is_clang(pid_t process) {
  return detail::starts_with(hooks::program_name(executable_of(process)), "clang");
}

/// Clang has no scope for a variable template, and before version 16 none for a constant expression.
bool hangs_unnamed_in_front_end(const process_info& process) {
  if (process.state != process_state::running || process.open.empty())
    return false;
  const std::vector<unfinished_phase>& phases = process.open[0].phases;
  const auto is_front_end = [](const auto& each) { return each.name == detail::compile_names::front_end; };
  const auto names_cause = [&phases](const unfinished_phase& each) {
    return (detail::starts_with(each.name, "Instantiate") || detail::starts_with(each.name, "Evaluate") ||
            detail::starts_with(each.name, "isIntegerConstantExpr")) &&
           !each.subject.empty() && each.elapsed_ns >= phases[0].elapsed_ns / 2;
  };
  return std::any_of(phases.begin(), phases.end(), is_front_end) &&
         std::none_of(phases.begin(), phases.end(), names_cause);
}

/// On SIGABRT clang prints what it is parsing or instantiating. It would also dump core, and its driver would
/// compile the file again to write a reproducer.
void ask_for_account(const process_info& process, child_process& command) {
  using namespace std::chrono_literals;
  const auto clang = static_cast<pid_t>(process.pid);
  const pid_t parent = parent_of_running(clang).value_or(0);
  if (!is_clang(clang) || !forbid_files(clang) || (is_clang(parent) && !forbid_files(parent)))
    return;
  tell("", fmt::format("aborting {} (pid {}), so that its \"Stack dump\" says what it is working on; its "
                       "other errors come from the abort",
                       detail::short_command(process), clang));
  kill(clang, SIGABRT);
  const auto give_up_at = std::chrono::steady_clock::now() + 3s;
  while (is_running(clang) && std::chrono::steady_clock::now() < give_up_at)
    command.wait_for(20ms);
  // Ninja prints a job's output only when it has seen the job end.
  command.wait_for(100ms);
}

} // namespace

void explain_hang(const result<profile>& now, child_process& command) {
  std::map<pid_t, std::vector<std::string>> unseen = command.innermost_commands();
  if (now) {
    show(format_where(*now, detail::report_options_for(detail::os::standard_error)));
    for (const process_info& process : now->processes)
      unseen.erase(static_cast<pid_t>(process.pid));
    for (const detail::job_info& job : now->jobs)
      unseen.erase(static_cast<pid_t>(job.pid));
  }
  for (const auto& [pid, words] : unseen)
    show(fmt::format("{} (pid {}): running, with no recording\n",
                     detail::printable(detail::short_command(words)), pid));
  if (!now)
    return;
  // The oldest: the others have had less time, and each account is long.
  const auto hung = std::find_if(now->processes.begin(), now->processes.end(), hangs_unnamed_in_front_end);
  if (hung != now->processes.end())
    ask_for_account(*hung, command);
}

} // namespace phasetrace::cli
