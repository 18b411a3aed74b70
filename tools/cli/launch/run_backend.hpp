// The options of `run` that choose the profiler's back end.
#pragma once

#include "commands/command_line.hpp"
#include "launch/backends/catalogue.hpp"
#include "launch/os/tool_workspace.hpp"
#include "tool_run.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace phasetrace::cli {

class run_backend {
public:
  void declare(option_list& options);

  /// Throws `bad_input` if an option has a bad value, or the back end cannot be used here.
  void prepare();

  /// Null if none was given.
  const backend_entry* entry() const { return entry_ ? &*entry_ : nullptr; }
  bool replaces_sampler() const { return entry_ && entry_->name != "sampler"; }

  /// Creates the folder for reports, which is `recordings` unless another was given, and sets the variables.
  void put_in_environment(const std::string& recordings);

  /// Null if there is no tool to drive.
  std::unique_ptr<tool_run> begin_run(const std::string& run_id, const std::vector<std::string>& command);

private:
  backend_request request() const;

  std::string name_, launch_text_, region_text_, install_folder_, report_folder_;
  std::optional<std::size_t> patience_;

  std::optional<backend_entry> entry_;
  backend_request request_;
  std::optional<tool_workspace> workspace_;
  ready_backend ready_;
};

} // namespace phasetrace::cli
