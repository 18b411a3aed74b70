// The launcher's part in a run's manifest: it writes what only it can see, and follows what the jobs write.
#pragma once

#include "import/manifest_records.hpp"
#include "launch/hooks/hook.hpp"

#include <map>
#include <set>

namespace phasetrace::cli {

class run_manifest {
public:
  /// The last three outlive it. Each warning that is new to `warnings` is printed, and added.
  run_manifest(const std::string& folder, std::string run_id, const std::vector<std::string>& command,
               const chosen_hooks& hooks, std::set<std::string>& warnings);
  ~run_manifest();
  run_manifest(const run_manifest&) = delete;
  run_manifest& operator=(const run_manifest&) = delete;

  const std::string& path() const { return path_; }
  /// Why a write failed, or 0.
  int error() const { return error_; }
  bool has_warned() const { return !warnings_.empty(); }

  /// Creates the file, and names it in the environment. Call just before the command is started.
  void begin();
  void note(const hooks::manifest_record& record, const std::vector<std::string>& words = {});
  /// Only the first call counts.
  void note_command(pid_t process);
  /// For a command that an outside tool has started and collected.
  void note_end(const child_outcome& outcome);
  /// For a process that has begun to record, so that a reader can tell who waited for it.
  void note_ancestors(pid_t process);
  void note_timeout();

  /// Prints new warnings, and notes the progress of the jobs that have run for long.
  void look();
  /// Call once the command has ended.
  void finish();

private:
  struct live_job {
    std::string program;
    std::int64_t start_ns = 0, noted_ns = 0;
    bool has_loaded_stub = false, has_exited = false;
  };

  void follow(const manifest_entry& entry);
  void note_progress(bool of_all);
  void warn_once(const std::string& warning);

  const std::string run_id_;
  const std::vector<std::string>& command_;
  const chosen_hooks& hooks_;
  std::set<std::string>& warnings_;
  std::string path_;
  detail::os::file file_;
  /// Tells readers that the run goes on.
  detail::os::life_lock lock_;
  manifest_cursor cursor_;
  int error_ = 0;
  std::int64_t start_ns_ = 0;
  pid_t command_id_ = 0;
  std::map<pid_t, live_job> live_;
};

} // namespace phasetrace::cli
