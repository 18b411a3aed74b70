// The bytes of a run's manifest: the one file to which `run` and the programs of a build append what happened
// to each job.
//
//   | record | text | record | text | ...
//
// Each record is one write to a file that is open for appending, so records never mix, and a kill loses none
// that was written. A full disk can cut one short; a reader then searches for the next mark.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace::hooks {

/// Holds the manifest's absolute path.
inline constexpr const char* manifest_variable = "PHASETRACE_HOOK_LOG";

/// Manifests store these numbers: add new ones at the end. A reader skips the kinds that it does not know.
enum class record_kind : std::uint32_t {
  /// The first record. `pid` is the launcher's. Its words are the run id, the host and the hooks.
  run = 1,
  /// The process is about to become the command in the words, or `owner` has just started it as that.
  launched,
  /// The process's last `launched` came to nothing.
  launch_failed,
  /// The command in the words has been loaded. `owner` is the parent process.
  started,
  /// From the process itself, as it exits.
  exited,
  /// From the parent that waited for it. `cpu_ns` and the memory include the children that it waited for.
  collected,
  /// From the launcher, so that a job which is killed with its parent has figures too.
  progress,
  /// The launcher's time limit passed while the process ran.
  timed_out,
  /// One word: why a hook left the process alone.
  warning,
  /// From the launcher: `owner` is the parent of a process that records, or of an ancestor of one.
  ancestor,
};

struct manifest_record {
  /// The bytes 0x89 and "JOB".
  static constexpr std::uint32_t expected_mark = 0x424F4A89;
  static constexpr std::size_t longest_text = std::size_t{128} * 1024;

  std::uint32_t mark = expected_mark;
  /// Of all that follows it, with the text.
  std::uint32_t check = 0;
  /// The text is a series of words, each with a zero byte after it.
  std::uint32_t text_size = 0;
  record_kind kind{};
  /// The process that it is about; and the process whose program wrote it, which differs in a forked child.
  std::uint32_t pid = 0, owner = 0;
  /// Since the Unix epoch.
  std::int64_t at_ns = 0;
  /// Negative if unknown. The CPU times include any earlier programs of the process.
  std::int64_t cpu_ns = -1, children_cpu_ns = -1, peak_rss_bytes = -1;
  /// An exit status, or a signal's number negated.
  std::int32_t status = 0;
  /// How many processes the kernel has killed for lack of memory, in `run` and after a SIGKILL.
  std::uint32_t memory_kills = 0;

  /// `bytes` is a record with its text.
  static std::uint32_t check_of(std::string_view bytes) noexcept {
    bytes.remove_prefix(offsetof(manifest_record, text_size));
    return static_cast<std::uint32_t>(detail::hash_bytes(bytes));
  }
};

static_assert(sizeof(manifest_record) == 64);

} // namespace phasetrace::hooks
