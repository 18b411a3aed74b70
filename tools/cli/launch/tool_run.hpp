// One run of a command under an outside tool, which collects while the command's processes ask for it.
#pragma once

#include "launch/backends/collector.hpp"
#include "launch/os/child.hpp"
#include "launch/os/questions.hpp"
#include "launch/os/tool_workspace.hpp"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace phasetrace::cli {

class tool_run {
public:
  /// `stem` starts the paths of the reports. Throws if the run cannot be set up.
  tool_run(std::string name, tool_driver& driver, tool_workspace& workspace, int patience_seconds,
           const std::string& stem, const std::vector<std::string>& command);

  static std::string socket_in(const tool_workspace& workspace) { return workspace.path() + "/socket"; }

  /// Starts the tool, which starts the command.
  child_process launch() const;

  /// As `child_process::wait_for`, while it answers the command's processes. It waits for the command even if
  /// the tool has died. A tool that hangs before or after the command is stopped, and that throws.
  std::optional<child_outcome> wait_for(child_process& tool, std::chrono::nanoseconds patience);

  /// Nothing if the tool has not started the command yet.
  std::optional<pid_t> command_id() const { return workspace_.entered_by(); }

  /// Before the command is stopped, so that what hangs is in a report.
  void stop_collecting();

  /// Once the tool has ended: cleans up, and says what it left. Returns why the command could not be
  /// executed, or 0. Throws if the tool never tried.
  int finish(const child_process& tool);

private:
  void answer(const question& asked);
  [[noreturn]] void give_up_on(child_process& tool) const;
  void show_findings(const findings& found) const;
  std::string what_tool_said() const;

  const std::string name_;
  tool_driver& driver_;
  tool_workspace& workspace_;
  const std::chrono::seconds patience_;
  collector collector_;
  std::optional<question_socket> socket_;
  std::vector<std::string> words_;
  bool is_cut_short_ = false;
  /// When the command was last seen running; at first, when the tool was launched.
  std::chrono::steady_clock::time_point last_life_ = std::chrono::steady_clock::now();
};

} // namespace phasetrace::cli
