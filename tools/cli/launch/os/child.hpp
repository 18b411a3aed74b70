// The launcher's system calls: starting a command, waiting for it, and stopping it with all that it started.
#pragma once

#include "processes.hpp"

#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace phasetrace::cli {

struct child_outcome {
  /// As a shell gives it: 128 + N for signal N.
  int exit_status = 0;
  /// The signal that ended it, or 0.
  int signal = 0;
};

/// The command shares this process's streams, environment and process group, so a terminal's Ctrl-C reaches
/// it directly. While it runs, signals that other processes send to this one are passed on to it.
class child_process {
public:
  /// `prepare` runs in the child, just before it becomes the command.
  explicit child_process(const std::vector<std::string>& command, const std::function<void()>& prepare = {});
  ~child_process();
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;

  /// Called for the command, and for each orphan, as its status is collected.
  std::function<void(const hooks::manifest_record&)> on_collected;

  pid_t id() const { return id_; }
  /// Why it could not be started, or 0.
  int start_error() const { return start_error_; }

  /// Nothing if it is still running after about `patience`.
  std::optional<child_outcome> wait_for(std::chrono::nanoseconds patience);

  /// For a child that has launched the real command. With 0, they go to the child again.
  void pass_signals_to(pid_t process) { receiver_ = process; }

  /// Whether this process has been sent Ctrl-C, or another request to end, since the command was started.
  bool was_interrupted() const;

  /// The commands of it and its descendants, less those that are waiting for another: those with a child.
  std::map<pid_t, std::vector<std::string>> innermost_commands() const;

  /// Asks it and its descendants to end, and kills those that have not after `grace`.
  void stop_all(std::chrono::nanoseconds grace);

private:
  void reap();

  pid_t id_ = -1, receiver_ = 0;
  int start_error_ = 0;
  bool was_interrupted_ = false;
  /// Processes that were ours before the command was started.
  std::vector<pid_t> inherited_;
  std::optional<child_outcome> outcome_;
  sigset_t awaited_{}, mask_before_{};
};

/// Where standard input stands, so that a file there can be read again by the next command.
class input_position {
public:
  input_position();
  /// Does nothing for a pipe or a terminal.
  void go_back() const;

private:
  off_t offset_;
};

std::string describe_signal(int signal);
void set_environment(const char* name, const std::string& value);
/// With its parents. If that fails, it throws a message that starts with `complaint`.
void create_writable_folder(const std::string& folder, const std::string& complaint);
/// Empty if it is unknown.
std::string own_executable();

/// Of a file that is installed with this program, in lib/phasetrace. It may be missing.
std::string path_of_module(const std::string& name);

/// A folder for this user alone, removed with all in it at the end. Its path is short enough for a socket,
/// and has no space, comma, colon or dollar.
class scratch_folder {
public:
  scratch_folder();
  ~scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;

  const std::string& path() const { return path_; }
  /// Returns the path of a new symbolic link to `target`.
  std::string link_to(const std::string& target, const std::string& name) const;
  /// It is then not removed.
  void keep() { is_kept_ = true; }

private:
  std::string path_;
  bool is_kept_ = false;
};

} // namespace phasetrace::cli
