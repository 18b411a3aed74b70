#include "run_summary.hpp"

#include "hooks/table.hpp"
#include "launch/hooks/memory_spaces.hpp"
#include "output/console.hpp"

#include <phasetrace/report.hpp>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

/// Why a recording could not be made in the folder just now, or 0.
int error_of_recording_in(const std::string& folder, const std::string& run_id) {
  constexpr std::size_t smallest_recording = std::size_t{64} * 1024;
  const std::string path = folder + "/." + run_id;
  const os::file trial = os::file::create(path, 0600);
  os::remove_file(path);
  return trial.error() != 0 ? trial.error() : trial.reserve(0, smallest_recording);
}

std::string advice_without_hooks(std::string_view program) {
  constexpr std::string_view build_tools = "cc,c++,make,gmake,ninja,cmake,meson,ccache";
  if (!hook_for(program).empty() || hooks::is_listed(hooks::program_name(program), build_tools))
    return ": a stock clang or GCC records only with --hook all";
  return ": add --hook all for a stock clang or GCC, or include <phasetrace/autostart.hpp> in one file of "
         "your own compiler";
}

/// Empty if a warning has given the reason.
std::string reason_for_no_recording(const current_run& run, const profile& all, bool is_repeated) {
  if (const int error = error_of_recording_in(run.folder, run.id))
    return ": cannot write to " + run.folder + ": " + std::string{os::describe_error(error)};
  if (run.manifest.error() == ENOENT)
    return ": the command removed the files in " + run.folder + "; choose another folder with -o";
  if (run.manifest.error() != 0)
    return ": cannot write to " + run.folder + ": " + std::string{os::describe_error(run.manifest.error())};
  if (run.hooks.empty())
    return advice_without_hooks(run.command[0]);
  if (run.manifest.has_warned())
    return {};
  for (const detail::job_info& job : all.jobs)
    if (const std::string_view hook = job.command.empty() ? "" : hook_for(job.command[0]);
        !hook.empty() && !run.hooks.has(hook))
      return fmt::format(": the build ran {}, which needs --hook {} or --hook all",
                         detail::file_name_of(job.command[0]), hook);
  if (!detail::failures_of(all).empty())
    return ": the command failed or was stopped before a compiler began to record";
  return std::string{": no compiler that the hooks know compiled anything; is the build up to date"} +
         (is_repeated ? " (to repeat it, use make -B or the like)" : "") +
         ", does a cache answer for it, or does it use another compiler?";
}

} // namespace

void summarise(const current_run& run, const summary_context& context) {
  const result<profile> all = run.load(reading::samples);
  if (!all)
    return warn(all.error());
  for (const std::string& warning : all->warnings)
    warn(warning);
  if (all->processes.empty() && (run.hooks.names() != "jobs" || all->jobs.empty()))
    warn((all->jobs.size() > 1 ? "nothing was recorded but jobs" : "nothing was recorded") +
         reason_for_no_recording(run, *all, context.is_repeated));
  if (all->processes.empty() && (run.hooks.empty() || all->jobs.empty()))
    return;

  report_options options = detail::report_options_for(os::standard_error);
  options.top = 3;
  const detail::text_report report{*all, options};
  show("phasetrace: " + (run.has_shown_where ? "" : report.failures()) + report.headline() +
       report.coverage() + report.programs() + report.phases() + report.subjects() + report.functions() +
       '\n');
  const std::string quoted_folder =
      detail::shell_quoted(detail::starts_with(run.folder, "-") ? "./" + run.folder : run.folder);
  if (context.settings.counts_memory_spaces())
    show(format_memory_spaces(*all, options.width, quoted_folder));
  show(report.caveats());
  if (context.settings.takes_samples() && !context.has_other_profiler && all->samples.sources.empty())
    warn("no sample was taken: no profiled phase ran for long enough; --sample=all samples every phase");
  tell("", "for the full report: phasetrace report --latest " + quoted_folder);
}

} // namespace phasetrace::cli
