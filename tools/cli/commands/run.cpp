// phasetrace run: launches a command, and has each of its processes record.
#include "command_line.hpp"
#include "launch/current_run.hpp"
#include "launch/run_backend.hpp"
#include "launch/run_settings.hpp"
#include "launch/run_summary.hpp"
#include "launch/timeout.hpp"
#include "output/console.hpp"

#include <phasetrace/analysis/report/text/terminal_text.hpp>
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
    options.texts("--hook", "HOOK,...", hook_lists_,
                  "Record an unchanged build: all, or any of jobs, runtime, llvm, gcc, binutils");
    options.whole_number("--repeat", "N", repeat_, 1, 1'000'000, "Run it N times, each a run of its own");
    options.whole_number("--warmup", "N", warmups_, 0, 1'000'000,
                         "First run it N times without keeping the recordings");
    options.number("--timeout", "SECONDS", timeout_, 1e9,
                   "Then show where the command is, stop it, and exit with 124");
    options.command(command_);
  }

  int run() override {
    prepare();
    const input_position input;
    if (const std::optional<int> exit_status = warm_up(input))
      return *exit_status;
    const auto runs = static_cast<int>(repeat_.value_or(1));
    for (int number = 1;; ++number) {
      current_run now{folder_, command_, hooks_, warnings_};
      const run_outcome ended = run_once(now);
      if (!ended.has_started)
        return ended.exit_status;
      if (runs > 1)
        tell("", fmt::format("run {} of {} took {}", number, runs, detail::format_time(ended.wall.count())));
      if (number == runs || ended.exit_status != 0 || ended.was_interrupted) {
        if (number != runs)
          tell("", ended.was_interrupted ? "interrupted; no more runs" : "it failed; no more runs");
        summarise(now, {settings_, backend_.replaces_sampler(), runs > 1});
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

  /// They are runs like the others, so that the hooks get warm too. Returns a status if one ends the command.
  std::optional<int> warm_up(const input_position& input) {
    for (std::size_t number = 1; number <= warmups_.value_or(0); ++number) {
      const scratch_folder discarded;
      record_to(discarded.path());
      current_run now{discarded.path(), command_, hooks_, warnings_};
      const run_outcome ended = run_once(now);
      if (ended.has_started)
        tell("", fmt::format("warm-up {} of {} took {}", number, *warmups_,
                             detail::format_time(ended.wall.count())));
      if (ended.has_started && (ended.exit_status != 0 || ended.was_interrupted))
        tell("",
             ended.was_interrupted ? "interrupted; nothing is recorded" : "it failed; nothing is recorded");
      if (ended.exit_status != 0 || ended.was_interrupted)
        return ended.exit_status;
      input.go_back();
    }
    record_to(folder_);
    return std::nullopt;
  }

  static void record_to(const std::string& path) {
    // With a slash at the end, so that a name which ends in a space is not trimmed.
    detail::path_text folder;
    os::make_absolute(path, folder);
    set_environment("PHASETRACE_DIR",
                    (folder.is_cut() ? path : folder.c_str()) + (detail::ends_with(path, " ") ? "/" : ""));
  }

  run_outcome run_once(current_run& now) {
    set_environment("PHASETRACE_RUN_ID", now.id);
    const std::unique_ptr<tool_run> tool = backend_.begin_run(now.id, command_);
    now.manifest.begin();
    const clock::time_point start = clock::now();
    child_process child = tool ? tool->launch() : child_process{command_};
    if (const int error = child.start_error())
      return not_started(error, now);
    child.on_collected = [&now](const hooks::manifest_record& record) { now.manifest.note(record); };
    const int exit_status = supervise(child, tool.get(), now);
    const clock::duration wall = clock::now() - start;
    if (const int error = tool ? tool->finish(child) : 0)
      return not_started(error, now);
    now.manifest.finish();
    if (!hooks_.empty() && !child.innermost_commands().empty())
      hooks_.keep_files();
    return {exit_status, true, child.was_interrupted(), wall};
  }

  run_outcome not_started(int error, const current_run& now) const {
    os::remove_file(now.manifest.path());
    tell("error: ", command_[0] + ": " +
                        (error == ENOENT ? "command not found" : std::string{os::describe_error(error)}));
    return {error == ENOENT ? exit_not_found : exit_cannot_execute};
  }

  void prepare() {
    settings_.check();
    for (const std::string& list : hook_lists_)
      hooks_.add(list);
    if (settings_.counts_memory_spaces())
      hooks_.add("llvm");
    backend_.prepare();
    if (warmups_.value_or(0) != 0 && backend_.replaces_sampler())
      throw bad_input{"--warmup cannot be used with --backend, whose tool would report on the warm-up too"};
    if (const backend_entry* chosen = backend_.entry())
      settings_.turn_profiler_on(chosen->takes_all_phases || detail::wants_all_phases());

    folder_ = detail::with_home_expanded(folder_);
    create_writable_folder(folder_, "cannot record to ");

    settings_.put_in_environment();
    backend_.put_in_environment(folder_);
    hooks_.put_in_environment();
  }

  /// Returns the exit status. `tool` is null unless `child` is an outside tool.
  int supervise(child_process& child, tool_run* tool, current_run& now) {
    const auto limit =
        std::chrono::duration_cast<clock::duration>(std::chrono::duration<double>{timeout_.value_or(0)});
    const clock::time_point deadline = limit > 0s ? clock::now() + limit : clock::time_point::max();
    const auto look = [&] { now.look(tool != nullptr ? tool->command_id() : child.id()); };
    for (clock::time_point next_look = clock::now(); clock::now() < deadline;) {
      if (const clock::time_point start = clock::now(); start >= next_look) {
        look();
        // However many files there are, looking takes at most a fiftieth of a core from the build.
        next_look = start + std::max<clock::duration>(50ms, 50 * (clock::now() - start));
      }
      const auto patience = std::max<clock::duration>(std::min(next_look, deadline) - clock::now(), 0s);
      if (const auto outcome = tool != nullptr ? tool->wait_for(child, patience) : child.wait_for(patience)) {
        look();
        if (tool != nullptr)
          now.manifest.note_end(*outcome);
        if (outcome->signal != 0)
          tell("", command_[0] + " was ended by " + describe_signal(outcome->signal));
        return outcome->exit_status;
      }
    }
    look();
    now.manifest.note_timeout();
    tell("", fmt::format("still running after {} s; stopping the command", *timeout_));
    if (tool != nullptr)
      tool->stop_collecting();
    explain_hang(now.load(reading::open_phases_only), child);
    child.stop_all(2s);
    now.has_shown_where = true;
    return exit_timed_out;
  }

  std::string folder_ = "phasetrace-data";
  std::vector<std::string> hook_lists_;
  std::optional<std::size_t> repeat_, warmups_;
  std::optional<double> timeout_;
  run_settings settings_;
  run_backend backend_;
  std::vector<std::string> command_;
  chosen_hooks hooks_;
  /// Those that have been printed, in any of the runs.
  std::set<std::string> warnings_;
};

} // namespace

subcommand_entry run_subcommand() {
  return {"run", "Run the command after --, and record each of its processes",
          "phasetrace run -o prof --hook all -- make -j8", std::make_unique<run_command>()};
}

} // namespace phasetrace::cli
