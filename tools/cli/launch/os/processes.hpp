// Looking at other processes, and having a clang say where it is.
#pragma once

#include "hooks/manifest.hpp"

#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace phasetrace::cli {

/// Nothing if the process is not running.
std::optional<pid_t> parent_of_running(pid_t process);

/// False for one that has ended, even if nobody has collected its status.
inline bool is_running(pid_t process) { return parent_of_running(process).has_value(); }

/// This process's descendants that are still running, less the `spared` and theirs. Parents come first.
std::vector<pid_t> descendants(const std::vector<pid_t>& spared);

std::vector<std::string> command_of(pid_t process);
/// Empty if it is unknown.
std::string executable_of(pid_t process);

/// What a process has used so far, without its children. Nothing once its status has been collected.
std::optional<hooks::manifest_record> progress_of(pid_t process);

/// From now on the process can create no file, and dumps no core. False if that cannot be done.
bool forbid_files(pid_t process);

} // namespace phasetrace::cli
