// phasetrace run: launches a command, and has each of its processes record.
#include "command_line.hpp"
#include "import/load_profile.hpp"
#include "launch/hooks/hook.hpp"
#include "launch/hooks/memory_spaces.hpp"
#include "launch/os/child.hpp"
#include "launch/run_backend.hpp"
#include "launch/run_settings.hpp"
#include "launch/run_watcher.hpp"
#include "output/console.hpp"

#include <phasetrace/report.hpp>
#include <phasetrace/runtime/sampler/settings.hpp>
#include <phasetrace/support/settings.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <chrono>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;
using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

// As a shell and timeout(1) give them.
constexpr int exit_timed_out = 124, exit_cannot_execute = 126, exit_not_found = 127;

class run_command final : public subcommand {
public:
  void declare(option_list& options) override {
    options.text("-o,--output", "DIR", folder_, "The folder for the recordings (default phasetrace-data)");
    settings_.declare(options);
    backend_.declare(options);
    options.text("--hook", "HOOK", hook_name_, "llvm: profile the optimiser of a stock clang");
    options.whole_number("--repeat", "N", repeat_, 1, 1'000'000, "Run it N times, each a run of its own");
    options.number("--timeout", "SECONDS", timeout_, 1e9,
                   "Then show where the command is, stop it, and exit with 124");
    options.command(command_);
  }

  int run() override {
    prepare();
    const input_position input;
    const auto runs = static_cast<int>(repeat_.value_or(1));
    for (int number = 1;; ++number) {
      run_watcher watcher{folder_};
      const run_outcome ended = run_once(watcher);
      if (!ended.has_started)
        return ended.exit_status;
      if (runs > 1)
        tell("", fmt::format("run {} of {} took {}", number, runs, detail::format_time(ended.wall.count())));
      if (number == runs || ended.exit_status != 0 || ended.was_interrupted) {
        if (number != runs)
          tell("", ended.was_interrupted ? "interrupted; no more runs" : "it failed; no more runs");
        for (const std::string& warning : hook_ ? hook_->warnings() : std::set<std::string>{})
          warn(warning);
        summarise(watcher);
        return ended.exit_status;
      }
      input.go_back();
    }
  }

private:
  struct run_outcome {
    int exit_status = 0;
    bool has_started = false, was_interrupted = false;
    std::chrono::nanoseconds wall{};
  };

  run_outcome run_once(run_watcher& watcher) {
    run_id_ = detail::random_id(16).view();
    set_environment("PHASETRACE_RUN_ID", run_id_);
    const std::unique_ptr<tool_run> tool = backend_.begin_run(run_id_, command_);
    const clock::time_point start = clock::now();
    child_process child = tool ? tool->launch() : child_process{command_};
    if (const int error = child.start_error())
      return not_started(error);
    const int exit_status = supervise(child, tool.get(), watcher);
    const clock::duration wall = clock::now() - start;
    watcher.look();
    if (const int error = tool ? tool->finish(child) : 0)
      return not_started(error);
    return {exit_status, true, child.was_interrupted(), wall};
  }

  run_outcome not_started(int error) const {
    tell("error: ", command_[0] + ": " +
                        (error == ENOENT ? "command not found" : std::string{os::describe_error(error)}));
    return {error == ENOENT ? exit_not_found : exit_cannot_execute};
  }

  void prepare() {
    settings_.check();
    if (!hook_name_.empty() && detail::lower_case(hook_name_) != "llvm")
      throw bad_input{"--hook: \"" + hook_name_ + "\" is not a hook; the only one is llvm"};
    if (!hook_name_.empty() || settings_.counts_memory_spaces())
      hook_.emplace();
    backend_.prepare();
    if (const backend_entry* chosen = backend_.entry())
      settings_.turn_profiler_on(chosen->takes_all_phases || detail::wants_all_phases());

    folder_ = detail::with_home_expanded(folder_);
    create_writable_folder(folder_, "cannot record to ");

    // With a slash at the end, so that a name which ends in a space is not trimmed.
    detail::path_text folder;
    os::make_absolute(folder_, folder);
    set_environment("PHASETRACE_DIR", (folder.is_cut() ? folder_ : folder.c_str()) +
                                          (detail::ends_with(folder_, " ") ? "/" : ""));
    settings_.put_in_environment();
    backend_.put_in_environment(folder_);
  }

  /// Returns the exit status. `tool` is null unless `child` is an outside tool.
  int supervise(child_process& child, tool_run* tool, run_watcher& watcher) {
    const auto limit =
        std::chrono::duration_cast<clock::duration>(std::chrono::duration<double>{timeout_.value_or(0)});
    const clock::time_point deadline = limit > 0s ? clock::now() + limit : clock::time_point::max();
    for (clock::time_point next_look = clock::now(); clock::now() < deadline;) {
      if (const clock::time_point start = clock::now(); start >= next_look) {
        watcher.look();
        // However many files there are, looking takes at most a fiftieth of a core from the build.
        next_look = start + std::max<clock::duration>(50ms, 50 * (clock::now() - start));
      }
      const auto patience = std::max<clock::duration>(std::min(next_look, deadline) - clock::now(), 0s);
      if (const auto outcome = tool != nullptr ? tool->wait_for(child, patience) : child.wait_for(patience)) {
        if (outcome->signal != 0)
          tell("", command_[0] + " was ended by " + describe_signal(outcome->signal));
        return outcome->exit_status;
      }
    }
    watcher.look();
    tell("", fmt::format("still running after {} s; stopping the command", *timeout_));
    show_whereabouts(child, watcher);
    if (tool != nullptr)
      tool->stop_collecting();
    child.stop_all(2s);
    return exit_timed_out;
  }

  void show_whereabouts(const child_process& child, const run_watcher& watcher) {
    std::map<pid_t, std::vector<std::string>> unrecorded = child.innermost_commands();
    if (const result<profile> now = load(watcher, reading::open_phases_only)) {
      show(format_where(*now, detail::report_options_for(os::standard_error)));
      for (const process_info& process : now->processes)
        unrecorded.erase(static_cast<pid_t>(process.pid));
    }
    for (auto& [pid, command] : unrecorded) {
      process_info process;
      process.command = std::move(command);
      show(fmt::format("{} (pid {}): running, with no recording{}\n",
                       detail::printable(detail::short_command(process)), pid,
                       hook_ ? "; clang starts one only after parsing" : ""));
    }
    has_shown_where_ = true;
  }

  /// Why that may be. Nothing if the hook or the timeout has said so.
  std::string reason_for_no_recording() const {
    if (!hook_)
      return ": include <phasetrace/autostart.hpp> in one file of your compiler, or add --hook llvm for a "
             "stock clang";
    if (has_shown_where_ || !hook_->warnings().empty())
      return {};
    return std::string{": no clang that the hook supports compiled anything; is the build up to date"} +
           (repeat_.value_or(1) > 1 ? " (to repeat it, use make -B or the like)" : "") +
           ", or does it use another compiler?";
  }

  result<profile> load(const run_watcher& watcher, reading what) const {
    std::vector<std::string> paths = watcher.new_recordings();
    // The command may have cleaned its own folder.
    const auto is_gone = [](const std::string& path) {
      return os::facts_about(path).kind == os::file_kind::missing;
    };
    paths.erase(std::remove_if(paths.begin(), paths.end(), is_gone), paths.end());
    return try_load_profile(paths, what, run_id_);
  }

  void summarise(const run_watcher& watcher) const {
    const result<profile> all = load(watcher, reading::samples);
    if (!all)
      return warn(all.error());
    for (const std::string& warning : all->warnings)
      warn(warning);
    if (all->processes.empty())
      return warn("nothing was recorded" + reason_for_no_recording());

    report_options options = detail::report_options_for(os::standard_error);
    options.top = 3;
    const detail::text_report report{*all, options};
    show("phasetrace: " + report.headline() + report.phases() + report.subjects() + report.functions() +
         '\n');
    const std::string quoted_folder =
        detail::shell_quoted(detail::starts_with(folder_, "-") ? "./" + folder_ : folder_);
    if (settings_.counts_memory_spaces())
      show(format_memory_spaces(*all, options.width, quoted_folder));
    for (const process_info& process : all->processes)
      if (!has_shown_where_ && !detail::ended_cleanly(process))
        show(detail::describe_whereabouts(process, options.width));
    show(report.caveats());
    if (settings_.takes_samples() && !backend_.replaces_sampler() && all->samples.sources.empty())
      warn("no sample was taken: no profiled phase ran for long enough; --sample=all samples every phase");
    tell("", "for the full report: phasetrace report --latest " + quoted_folder);
  }

  std::string folder_ = "phasetrace-data", hook_name_;
  std::optional<std::size_t> repeat_;
  std::optional<double> timeout_;
  run_settings settings_;
  run_backend backend_;
  std::vector<std::string> command_;

  std::string run_id_;
  std::optional<llvm_hook> hook_;
  bool has_shown_where_ = false;
};

} // namespace

subcommand_entry run_subcommand() {
  return {"run", "Run the command after --, and record each of its processes",
          "phasetrace run -o prof --hook llvm -- make -j8", std::make_unique<run_command>()};
}

} // namespace phasetrace::cli
