// A profile: everything that is known about some compiles. Every report and export reads only the profile.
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
  /// The time in the phase, including inner phases. No instant of a thread counts twice.
  std::int64_t total_ns = 0;
  /// The time in the phase, less the time in inner phases on the same thread.
  std::int64_t self_ns = 0;
  /// Calls that had not ended. They are timed up to the last known instant.
  std::uint64_t incomplete = 0;
};

struct metric {
  std::string_view name;
  attribute_role role = attribute_role::property;
  attribute_value value;
  /// The part of the value that does not come from inner phases; 0 for a property.
  number self;
  /// Which built-in measure this is, if the session measured it. Otherwise `none`.
  detail::measure measured = detail::measure::none;
};

struct tree_node : phase_totals {
  std::string_view name;
  /// The part of the total that ran under an adopted context, and so is not part of the parent's total.
  std::int64_t adopted_ns = 0;
  /// Summed metrics include the children's.
  std::vector<metric> metrics;
  /// Sorted by total, largest first.
  std::vector<tree_node> children;
};

struct phase_row : phase_totals {
  std::string_view name;
  /// As with `total_ns`, a recursive call does not count twice in a metric.
  std::vector<metric> metrics;
  /// The part of the self time that was spent waiting for other threads or child processes. It is inferred,
  /// not measured.
  std::int64_t waiting_ns = 0;
};

struct subject_row : phase_totals {
  std::string_view phase;
  std::string_view subject;
  /// The number of calls that gave a size, and the sum of those sizes.
  std::uint64_t sized_count = 0;
  std::int64_t size_sum = 0;
  std::vector<metric> metrics;
  std::int64_t waiting_ns = 0;

  /// Returns nullopt if no call gave a size.
  std::optional<double> mean_size() const noexcept {
    if (sized_count == 0)
      return std::nullopt;
    return static_cast<double>(size_sum) / static_cast<double>(sized_count);
  }
};

/// The totals of all events, durations, time spans or scalars that have the same name.
struct series_row {
  std::string_view name;
  std::uint64_t count = 0;
  /// How many of the messages had a finite value. `sum`, `min` and `max` cover those values, which are in
  /// nanoseconds for durations and time spans.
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
  /// Since the start of its process. The two are equal for an event or a scalar. A duration ends at the time
  /// when it was recorded.
  std::int64_t start_ns = 0, end_ns = 0;
  number value;
  attribute_list attributes;
};

/// Receives a process's timeline as a stream. `on_thread` comes before that thread's phases and messages, and
/// a thread's phases come in the order that they ended. The arguments are valid only until the callback
/// returns.
class timeline_visitor {
public:
  virtual ~timeline_visitor() = default;
  virtual void on_thread(std::uint32_t /*id*/, std::string_view /*name*/) {}
  virtual void on_phase(const timeline_phase& /*phase*/) {}
  virtual void on_message(const timeline_message& /*message*/) {}
  /// Part of the timeline could not be read.
  virtual void on_warning(const std::string& /*message*/) {}
};

/// `died` means any end that did not close the recording. Only the process's job can distinguish `_exit` and
/// `exec` from a signal.
enum class process_state : std::uint8_t { running, finished, died };

constexpr std::string_view name_of(process_state state) noexcept {
  return state == process_state::running ? "running" : state == process_state::finished ? "finished" : "died";
}

struct unfinished_phase {
  std::string_view name;
  std::string_view subject;
  std::int64_t elapsed_ns = 0;
  /// Negative if no size was given. If the phase ran on this subject before, this is the mean size of its
  /// calls.
  std::int64_t size = -1;
};

struct thread_position {
  std::uint32_t thread = 0;
  std::string_view thread_name;
  /// Outermost first.
  std::vector<unfinished_phase> phases;
  /// The number of the task that the innermost phases belong to, or 0 for none. A task's number is reused
  /// after the task ends.
  std::uint32_t task = 0;
};

struct process_info {
  /// The file that the process was read from; empty for a session's snapshot.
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
  /// When recording began, in nanoseconds since the Unix epoch, and how long it is known to have lasted.
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  /// An estimate of the time that its threads spent on recording phases and messages; 0 if unknown.
  std::int64_t overhead_ns = 0;
  /// The threads that have phases open.
  std::vector<thread_position> open;

  bool has_timeline = false;
  std::int64_t granularity_ns = 0;
  /// The number of calls that were too short for the timeline. The totals include them.
  std::uint64_t thinned = 0;
  /// Streams the timeline from the file. It uses constant memory, except for kernels, tasks and spans. Empty
  /// if there is no file.
  std::function<void(timeline_visitor&)> read_timeline;

  /// The suspended tasks that have phases open, each with the thread that ran it last. The longest comes
  /// first.
  std::vector<thread_position> suspended;
  /// The threads that have spans open.
  std::vector<thread_position> open_spans;

  /// This process's contributions to `profile::thread_ns` and `profile::waiting_ns`.
  std::int64_t in_phases_ns = 0, waiting_ns = 0;
  /// An index into `profile::jobs`, or `no_job`. A forked child belongs to its parent's job.
  std::size_t job = detail::no_job;
};

namespace detail {

inline constexpr std::string_view wall_measure = "wall", count_measure = "count";

/// The measure that `total_ns` and `self_ns` hold in a profile's phases, subjects, tree and build, and
/// therefore also the measure of `thread_ns`. It is wall time in every profile that the library returns; only
/// the `phasetrace` command's `--metric` changes it.
struct profile_measure {
  std::string name{wall_measure};
  /// stored value = amount * scale
  double scale = 1;
  /// A sentence that says what the measure leaves out, such as phases that lack it. May be empty.
  std::string caveat;

  bool is_wall() const noexcept { return name == wall_measure; }
};

} // namespace detail

/// Each string is stored once. Copies of a profile share the strings, which stay valid as long as any copy
/// exists.
struct profile {
  /// In the order that they started.
  std::vector<process_info> processes;
  /// The call tree of all threads and processes together.
  std::vector<tree_node> tree;
  /// Sorted by self time, largest first.
  std::vector<phase_row> phases;
  std::vector<subject_row> subjects;
  /// For each phase, the calls that had no subject. Every call is in exactly one row of this list or of
  /// `subjects`.
  std::vector<subject_row> without_subject;
  /// Each is sorted by name.
  std::vector<series_row> events, durations, time_spans, scalars;
  /// Empty unless the profiler was on.
  sample_profile samples;
  /// Empty unless the `phasetrace` command read clang's traces, or recordings from the hooks for clang and
  /// GCC.
  build_profile build;
  /// The time that threads spent inside phases, which is also the sum of all self times.
  std::int64_t thread_ns = 0;
  /// The time from the start of a run's first process to the end of its last, summed over the runs. In a run
  /// with hooks, jobs that have no recording count too.
  std::int64_t wall_ns = 0;
  /// The time that each process's busiest thread spent outside all phases, summed over the processes.
  std::int64_t unattributed_ns = 0;

  /// What was lost while recording or reading, by reason.
  std::map<std::string, std::uint64_t> dropped;
  /// From `record_note`.
  std::vector<std::string> notes;
  /// Files that were damaged or skipped.
  std::vector<std::string> warnings;

  std::shared_ptr<const void> text_storage;

  /// What PHASETRACE_COUNT counted while no phase was open, sorted by name.
  std::vector<metric> outside_phases;

  /// The part of `thread_ns` that was spent waiting for other threads or child processes.
  std::int64_t waiting_ns = 0;
  /// Empty unless the `phasetrace` command read a run's manifest or Ninja's log.
  std::vector<detail::run_info> runs;
  std::vector<detail::job_info> jobs;

  detail::profile_measure measure;
};

namespace detail {

inline bool has_anything_open(const process_info& process) noexcept {
  return !process.open.empty() || !process.suspended.empty() || !process.open_spans.empty();
}

/// Returns the row's work: its self time, less waiting.
template <class Row>
std::int64_t working_ns(const Row& row) noexcept {
  return row.self_ns - row.waiting_ns;
}

inline std::int64_t working_ns(const profile& all) noexcept { return all.thread_ns - all.waiting_ns; }

/// Returns the process's job, or null if it has none or only belongs to another process's job.
inline const job_info* own_job(const profile& all, const process_info& process) noexcept {
  return process.job < all.jobs.size() && all.jobs[process.job].pid == process.pid ? &all.jobs[process.job]
                                                                                   : nullptr;
}

inline bool has_readable_timeline(const process_info& process) noexcept {
  return process.has_timeline && process.read_timeline != nullptr;
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
