// Keeping an outside tool apart from the command that it launches.
//
// A tool prints among the command's output, puts pipes in place of its streams, interprets its arguments and
// leaves temporary files. So it is given a folder and a log of its own, and launches this program instead:
//
//   phasetrace run ──► tool ──► phasetrace --enter-command FOLDER ──exec──► the command
//
// That last step takes the command's words from a file, and restores its streams and TMPDIR.
#pragma once

#include "child.hpp"

#include <phasetrace/platform/files.hpp>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

inline constexpr std::string_view enter_command_option = "--enter-command";

/// Becomes the command that the workspace at `folder` describes. Returns an exit status if it cannot.
int enter_command(const std::string& folder);

/// While it lives, this process's TMPDIR is inside it, so that every tool which is started inherits that.
class tool_workspace {
public:
  tool_workspace();
  ~tool_workspace();
  tool_workspace(const tool_workspace&) = delete;
  tool_workspace& operator=(const tool_workspace&) = delete;

  const std::string& path() const { return scratch_.path(); }

  /// Returns the words for a tool to launch in place of `command`.
  std::vector<std::string> stand_in_for(const std::vector<std::string>& command);
  /// Call in the child that is about to become that tool.
  void redirect_streams() const;

  /// The process that became the command. Nothing if there has been none yet.
  std::optional<pid_t> entered_by() const;
  /// Why that process could not become it, or 0.
  int start_error() const;
  /// What the launched tool has printed.
  std::string log() const;

  /// Gives the processes that tools have left a moment to end, and then kills them. They are known by their
  /// TMPDIR, which those of the command do not have.
  void end_helpers() const;

private:
  scratch_folder scratch_;
  std::optional<std::string> users_temporary_folder_;
  std::array<detail::os::file, 3> users_streams_;
  detail::os::file log_;
};

/// While it lives, a request to end is only noted, so that there is time to clean up. Tools get it as usual.
class deferred_interruption {
public:
  deferred_interruption();
  ~deferred_interruption();
  deferred_interruption(const deferred_interruption&) = delete;
  deferred_interruption& operator=(const deferred_interruption&) = delete;

  /// Throws if there has been one.
  void check() const;

private:
  std::array<void (*)(int), 3> handlers_before_{};
};

} // namespace phasetrace::cli
