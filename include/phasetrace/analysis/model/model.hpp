// A profile: all that is known about some compiles. Every report and format reads this and nothing else.
#pragma once

#include <phasetrace/analysis/model/build_model.hpp>
#include <phasetrace/analysis/model/job_model.hpp>
#include <phasetrace/analysis/model/sample_model.hpp>
#include <phasetrace/format/kinds.hpp>
#include <phasetrace/format/measures.hpp>
#include <phasetrace/support/attribute.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct phase_totals {
  /// Calls that began, recursive ones included.
  std::uint64_t count = 0;
  /// Never holds the same instant of a thread twice.
  std::int64_t total_ns = 0;
  /// Less the time in children on the same thread.
  std::int64_t self_ns = 0;
  /// Calls that had not ended, and are timed up to the last instant known.
  std::uint64_t incomplete = 0;
};

struct metric {
  std::string_view name;
  attribute_role role = attribute_role::property;
  attribute_value value;
  /// The part of the value that does not come from inner phases; 0 for a property.
  number self;
  /// Which one it is, if the session measured it.
  detail::measure measured = detail::measure::none;
};

struct tree_node : phase_totals {
  std::string_view name;
  /// The part of the total that ran under an adopted context, and so is not part of the parent's total.
  std::int64_t adopted_ns = 0;
  /// Summed metrics include the children's.
  std::vector<metric> metrics;
  /// Costliest first.
  std::vector<tree_node> children;
};

struct phase_row : phase_totals {
  std::string_view name;
  /// Like the total, they count nothing twice under recursion.
  std::vector<metric> metrics;
  /// The part of the self time that went to waiting for other threads or for child processes. It is inferred.
  std::int64_t waiting_ns = 0;
};

struct subject_row : phase_totals {
  std::string_view phase;
  std::string_view subject;
  /// The calls that gave a size, and the sum of those sizes.
  std::uint64_t sized_count = 0;
  std::int64_t size_sum = 0;
  std::vector<metric> metrics;
  std::int64_t waiting_ns = 0;

  /// Nothing if no call gave a size.
  std::optional<double> mean_size() const noexcept {
    if (sized_count == 0)
      return std::nullopt;
    return static_cast<double>(size_sum) / static_cast<double>(sized_count);
  }
};

/// The totals of one name of event, duration, time span or scalar.
struct series_row {
  std::string_view name;
  std::uint64_t count = 0;
  /// The finite values among them; nanoseconds for durations and time spans.
  std::uint64_t value_count = 0;
  number sum, min, max;
};

struct timeline_phase {
  std::uint32_t thread = 0;
  std::string_view name;
  std::string_view subject;
  /// Since the start of its process.
  std::int64_t start_ns = 0, end_ns = 0;
  /// Negative if none was given.
  std::int64_t size = -1;
  bool incomplete = false;
  attribute_list attributes;
};

/// An event, duration, time span or scalar.
struct timeline_message {
  listener_kind kind = listener_kind::event;
  std::uint32_t thread = 0;
  std::string_view name;
  /// Since the start of its process. Equal for an event or a scalar; a duration ends when it was recorded.
  std::int64_t start_ns = 0, end_ns = 0;
  number value;
  attribute_list attributes;
};

/// Receives a process's timeline as a stream. A thread is named before its entries, and its phases come in
/// the order that they ended. What a call is given is valid only during it.
class timeline_visitor {
public:
  virtual ~timeline_visitor() = default;
  virtual void on_thread(std::uint32_t /*id*/, std::string_view /*name*/) {}
  virtual void on_phase(const timeline_phase& /*phase*/) {}
  virtual void on_message(const timeline_message& /*message*/) {}
  /// Part of the timeline could not be read.
  virtual void on_warning(const std::string& /*message*/) {}
};

/// `died` covers every end that did not close the recording. Only its job tells `_exit` and `exec` from a
/// signal.
enum class process_state : std::uint8_t { running, finished, died };

constexpr std::string_view name_of(process_state state) noexcept {
  return state == process_state::running ? "running" : state == process_state::finished ? "finished" : "died";
}

struct unfinished_phase {
  std::string_view name;
  std::string_view subject;
  std::int64_t elapsed_ns = 0;
  /// Negative if none was given. If the phase ran on this subject before, it is the mean.
  std::int64_t size = -1;
};

struct thread_position {
  std::uint32_t thread = 0;
  std::string_view thread_name;
  /// Outermost first.
  std::vector<unfinished_phase> phases;
  /// The number of the task that the innermost ones belong to; 0 for none. Tasks reuse the numbers of ended
  /// ones.
  std::uint32_t task = 0;
};

struct process_info {
  /// The file that it was read from; empty for a session's snapshot.
  std::string path;
  std::uint32_t pid = 0;
  std::uint32_t parent_pid = 0;
  std::vector<std::string> command;
  std::string host;
  std::string run_id;
  std::string session_name;
  std::string working_folder;
  process_state state = process_state::finished;
  /// Known only for the session of `autostart.hpp`, in a process that ended by `exit` or from `main`.
  std::optional<int> exit_status;
  /// When recording began, in nanoseconds since the Unix epoch, and how long it is known to have gone on.
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  /// An estimate of the time that its threads spent on recording phases and messages; 0 if unknown.
  std::int64_t overhead_ns = 0;
  /// The threads that have phases open.
  std::vector<thread_position> open;

  bool has_timeline = false;
  std::int64_t granularity_ns = 0;
  /// Phases that were too short for the timeline. The totals include them.
  std::uint64_t thinned = 0;
  /// Streams the timeline from the file, in constant memory but for kernels, tasks and spans. Empty if there
  /// is no file.
  std::function<void(timeline_visitor&)> read_timeline;

  /// The suspended tasks that have phases open, each with the thread that ran it last. The longest comes
  /// first.
  std::vector<thread_position> suspended;
  /// The threads that have spans open.
  std::vector<thread_position> open_spans;

  /// Its parts of the profile's `thread_ns` and `waiting_ns`.
  std::int64_t in_phases_ns = 0, waiting_ns = 0;
  /// Its index among the profile's jobs. A forked child belongs to its parent's.
  std::size_t job = detail::no_job;
};

namespace detail {

inline constexpr std::string_view wall_measure = "wall", count_measure = "count";

/// What `total_ns` and `self_ns` hold in a profile's phases, subjects, tree and build, and so `thread_ns`. It
/// is wall time in every profile that the library returns; only the command's `--metric` changes it.
struct profile_measure {
  std::string name{wall_measure};
  /// An amount is stored multiplied by this.
  double scale = 1;
  /// A sentence on the phases that lack it, or empty.
  std::string caveat;

  bool is_wall() const noexcept { return name == wall_measure; }
};

} // namespace detail

/// Each text is held once. It is shared between copies, and lives as long as any of them.
struct profile {
  /// In the order that they started.
  std::vector<process_info> processes;
  /// The call tree of all threads and processes together.
  std::vector<tree_node> tree;
  /// Most self time first.
  std::vector<phase_row> phases;
  std::vector<subject_row> subjects;
  /// Each phase's calls that had no subject. With `subjects`, they hold every call once.
  std::vector<subject_row> without_subject;
  /// By name.
  std::vector<series_row> events, durations, time_spans, scalars;
  /// Empty unless the profiler was on.
  sample_profile samples;
  /// Empty unless the command read clang's traces, or what the hooks for clang and GCC recorded.
  build_profile build;
  /// The time that threads spent inside phases, which is also the sum of all self times.
  std::int64_t thread_ns = 0;
  /// From the first process's start to the last one's end, added up over the runs. With hooks, every job
  /// counts.
  std::int64_t wall_ns = 0;
  /// The time that each process's busiest thread spent in no phase, added up.
  std::int64_t unattributed_ns = 0;

  /// What was lost while recording or reading, by reason.
  std::map<std::string, std::uint64_t> dropped;
  /// From `record_note`.
  std::vector<std::string> notes;
  /// Files that were damaged or skipped.
  std::vector<std::string> warnings;

  std::shared_ptr<const void> text_storage;

  /// What PHASETRACE_COUNT counted while no phase was open. By name.
  std::vector<metric> outside_phases;

  /// The part of `thread_ns` that went to waiting for other threads or for child processes.
  std::int64_t waiting_ns = 0;
  /// Empty unless the command read a run's manifest or Ninja's log.
  std::vector<detail::run_info> runs;
  std::vector<detail::job_info> jobs;

  detail::profile_measure measure;
};

namespace detail {

inline bool has_anything_open(const process_info& process) noexcept {
  return !process.open.empty() || !process.suspended.empty() || !process.open_spans.empty();
}

/// Self time, less waiting.
template <class Row>
std::int64_t working_ns(const Row& row) noexcept {
  return row.self_ns - row.waiting_ns;
}

inline std::int64_t working_ns(const profile& all) noexcept { return all.thread_ns - all.waiting_ns; }

/// Null unless the process is a job itself.
inline const job_info* own_job(const profile& all, const process_info& process) noexcept {
  return process.job < all.jobs.size() && all.jobs[process.job].pid == process.pid ? &all.jobs[process.job]
                                                                                   : nullptr;
}

inline bool has_readable_timeline(const process_info& process) noexcept {
  return process.has_timeline && process.read_timeline != nullptr;
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
