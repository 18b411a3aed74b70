// The bytes of a run's manifest: the one file to which `run` and the programs of a build append what happened
// to each job.
//
//   | record | text | record | text | ...
//
// Each record is a single write to a file opened with O_APPEND. So records never interleave, and a kill loses
// no record that was written. A full disk can truncate a record; a reader then searches for the next mark.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace::hooks {

/// Holds the manifest's absolute path.
inline constexpr const char* manifest_variable = "PHASETRACE_HOOK_LOG";

/// Manifests store these numbers, so add new values at the end. A reader skips the kinds that it does not
/// know.
enum class record_kind : std::uint32_t {
  /// The first record. `pid` is the launcher's. The words are the run id, the machine's name and the hooks.
  run = 1,
  /// The process is about to `exec` the command in the words, or `owner` has just spawned the process with
  /// that command.
  launched,
  /// The `exec` of the process's last `launched` record failed.
  launch_failed,
  /// The command in the words has been loaded. `owner` is the parent process.
  started,
  /// From the process itself, as it exits.
  exited,
  /// From the parent that waited for the process. `cpu_ns` and the memory include the children that the
  /// process itself waited for.
  collected,
  /// From the launcher, so that a job which is killed together with its parent still has its CPU time and
  /// memory recorded.
  progress,
  /// The launcher's time limit passed while the process ran.
  timed_out,
  /// Has one word: the reason why a hook did not profile the process.
  warning,
  /// From the launcher: `owner` is the parent of `pid`, which is a process that records, or an ancestor of
  /// such a process.
  ancestor,
};

struct manifest_record {
  /// The bytes 0x89 and "JOB".
  static constexpr std::uint32_t expected_mark = 0x424F4A89;
  static constexpr std::size_t longest_text = std::size_t{128} * 1024;

  std::uint32_t mark = expected_mark;
  /// The checksum of the rest of the record, including the text.
  std::uint32_t check = 0;
  /// The text is a series of words, each with a zero byte after it.
  std::uint32_t text_size = 0;
  record_kind kind{};
  /// `pid` is the process that the record is about. `owner` is the process whose program wrote the record,
  /// which differs from `pid` in a forked child.
  std::uint32_t pid = 0, owner = 0;
  /// Since the Unix epoch.
  std::int64_t at_ns = 0;
  /// Negative if unknown. The CPU times include any programs that the process ran before an `exec`.
  std::int64_t cpu_ns = -1, children_cpu_ns = -1, peak_rss_bytes = -1;
  /// An exit status, or a signal's number negated.
  std::int32_t status = 0;
  /// The kernel's count of out-of-memory kills. Set in the `run` record, and in a record of a SIGKILL.
  std::uint32_t memory_kills = 0;

  /// `bytes` is a record with its text.
  static std::uint32_t check_of(std::string_view bytes) noexcept {
    bytes.remove_prefix(offsetof(manifest_record, text_size));
    return static_cast<std::uint32_t>(detail::hash_bytes(bytes));
  }
};

static_assert(sizeof(manifest_record) == 64);

} // namespace phasetrace::hooks
