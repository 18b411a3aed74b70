// One process's recording while it is written: what all of its lanes share.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/format/varint.hpp>
#include <phasetrace/runtime/bus/tick_clock.hpp>
#include <phasetrace/runtime/recorder/chunk_store.hpp>
#include <phasetrace/runtime/recorder/clock_cost.hpp>
#include <phasetrace/runtime/recorder/settings.hpp>
#include <phasetrace/support/pages.hpp>
#include <phasetrace/support/random_id.hpp>

#include <atomic>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The settings with their defaults filled in, and with owned copies of their text.
struct recording_plan : recording_settings {
  PHASETRACE_DETAIL_COLD explicit recording_plan(const recording_settings& given) noexcept
      : recording_settings{given} {
    // The host may change its working folder, and the file is opened by name each time that it grows.
    if (!directory.empty())
      os::make_absolute(directory, folder);
    else
      data = data_mode::tree;
    run_id = run_id.empty() ? text_setting("PHASETRACE_RUN_ID") : run_id;
    kept_run_id.assign({run_id.empty() ? random_id(16).view() : run_id});
    kept_name.assign({name});
    directory = folder;
    name = kept_name;
    run_id = kept_run_id;
  }
  recording_plan(const recording_plan&) = delete;
  recording_plan& operator=(const recording_plan&) = delete;

  path_text folder;
  fixed_text<limits::name_size> kept_name, kept_run_id;
  /// True if the session that the environment started records to the same folder.
  bool is_beside_automatic = false;
};

/// Passes the error message to `use(text_parts)`, and returns the result of that call.
template <class Use>
auto explain_failure_to_start(std::string_view directory, int error, Use use) {
  return use(text_parts{"cannot record to ", directory.empty() ? "memory" : directory, ": ",
                        os::describe_error(error)});
}

/// A limit in bytes that all lanes share. `taken` is relaxed, because it guards no data. If threads race,
/// each may take one more chunk than the limit allows.
struct table_budget {
  const std::uint64_t limit;
  std::atomic<std::uint64_t> taken{0};
};

/// Must be created in zeroed pages. Any thread may use it once it is open.
class recording {
public:
  chunk_store store;
  table_budget totals_budget, samples_budget;
  /// The bytes of timeline that all lanes have taken. Relaxed for the same reason as `table_budget::taken`.
  std::atomic<std::uint64_t> timeline_bytes{0};

  /// `plan` outlives the recording.
  recording(const recording_plan& plan, tick_clock clock) noexcept
      : totals_budget{plan.max_totals_bytes},
        samples_budget{plan.max_sample_bytes}, plan_{plan}, clock_{clock} {}

  /// Returns 0 or an errno value.
  PHASETRACE_DETAIL_COLD int open() noexcept {
    const page_array<scratch> room{1};
    if (room.data() == nullptr)
      return ENOMEM;
    scratch& own = *new (room.data()) scratch;
    const std::string_view command = os::read_command_line(own.command, sizeof own.command);
    choose_file_name(command);

    disk::file_header first{};
    disk::magic.copy(first.magic, sizeof first.magic);
    first.version = disk::version;
    first.flags = has_timeline() ? disk::file_header::has_timeline : 0;
    first.process_id = process_id_;
    first.parent_process_id = os::parent_process_id();
    first.granularity_ns = plan_.granularity_ns > 0 ? plan_.granularity_ns : 0;
    origin_ = clock_.now();
    first.origin_wall_ns = os::wall_ns();
    first.ns_per_tick = bits_of(clock_.ns_per_tick(origin_));

    const std::string_view fields = process_fields(command, own);
    own.path.clear();
    const int error = plan_.directory.empty() ? 0 : prepare_path(plan_.directory, own.path);
    return error != 0 ? error : store.open(own.path, first, fields);
  }

  /// Creates the folder, and gives the path of this recording's file in it. Returns 0 or an errno value.
  int prepare_path(std::string_view folder, path_text& path) const noexcept {
    path.assign({folder, "/", file_name_});
    return path.is_cut() ? ENAMETOOLONG : os::create_folders(folder);
  }

  const recording_plan& plan() const noexcept { return plan_; }
  tick_clock clock() const noexcept { return clock_; }
  bool has_timeline() const noexcept { return plan_.data == data_mode::timeline; }

  /// False in a forked child, which must not write to its parent's recording.
  bool belongs_to_this_process() const noexcept { return process_id_ == os::process_id(); }

  /// The clock's reading when the recording began.
  std::uint64_t origin() const noexcept { return origin_; }
  std::uint64_t now() const noexcept {
    const std::uint64_t ticks = clock_.now();
    return ticks > origin_ ? ticks - origin_ : 0;
  }

  /// False for a phase that began before the recording did. Signal-safe.
  bool includes(const raw_phase& phase) const noexcept {
    return phase.start_ticks >= origin_ || phase.id == first_phase_.load(std::memory_order_relaxed);
  }

  /// Makes `includes` true for the phase that starts a forked child's recording, which began a moment before
  /// the recording's origin.
  void include(const raw_phase& phase) const noexcept {
    if (phase.start_ticks < origin_)
      first_phase_.store(phase.id, std::memory_order_relaxed);
  }

  std::uint32_t next_lane() noexcept { return lane_count_.fetch_add(1, std::memory_order_relaxed); }
  std::uint32_t lane_count() const noexcept { return lane_count_.load(std::memory_order_relaxed); }

  void count_drop(drop_reason reason) const noexcept { store.count_drop(reason); }

  /// Stores the clock's current rate in the file, and returns it. This is done as the process runs, because a
  /// killed process could not do it at the end.
  double calibrate(std::uint64_t instant) const noexcept {
    const double rate = clock_.ns_per_tick(origin_ + instant);
    disk::store(store.header().ns_per_tick, bits_of(rate));
    return rate;
  }

  void mark_finished() const noexcept {
    const std::uint64_t end = now();
    calibrate(end);
    disk::store(store.header().finished_at, end + 1);
  }

private:
  static constexpr std::size_t longest_command_line = std::size_t{128} * 1024;

  /// Too large for the stack: a forked child may have little stack left.
  struct scratch {
    path_text path;
    char command[longest_command_line];
    /// Twice the size, because an empty argument takes one byte in `command` and two bytes here.
    char fields[2 * longest_command_line + 4 * path_text::capacity];
  };

  /// NAME-PID-RANDOM. The random part prevents collisions between containers that share a pid, and across
  /// `exec`, which keeps the pid.
  PHASETRACE_DETAIL_COLD void choose_file_name(std::string_view command) noexcept {
    const std::string_view name = !plan_.name.empty() ? plan_.name
                                  : command.empty()   ? "process"
                                                      : file_name_of(take_item(command, '\0'));
    file_name_.assign({utf8_prefix(name, 100), "-", decimal(process_id_), "-", random_id(10),
                       plan_.is_beside_automatic ? disk::own_extension : disk::extension});
    os::make_file_name_valid(file_name_.data(), file_name_.view().size());
  }

  PHASETRACE_DETAIL_COLD static void add_field(char*& end, disk::process_field tag,
                                               std::string_view text) noexcept {
    end = put_text(put_varint(end, static_cast<std::uint64_t>(tag)), text);
  }

  PHASETRACE_DETAIL_COLD std::string_view process_fields(std::string_view command,
                                                         scratch& own) const noexcept {
    char* end = own.fields;
    while (!command.empty())
      add_field(end, disk::process_field::argument, take_item(command, '\0'));
    os::find_working_folder(own.path);
    add_field(end, disk::process_field::host, os::host_name());
    add_field(end, disk::process_field::run_id, plan_.run_id);
    add_field(end, disk::process_field::session_name, plan_.name);
    add_field(end, disk::process_field::working_folder, own.path);
    add_field(end, disk::process_field::clock_read_ps, decimal(cost_ps(64, [this] { clock_.now(); })));
    // A thread's CPU time, unlike the time of day, takes a real system call.
    add_field(end, disk::process_field::system_call_ps, decimal(cost_ps(4, os::thread_cpu_ns)));
    return {own.fields, static_cast<std::size_t>(end - own.fields)};
  }

  const recording_plan& plan_;
  const tick_clock clock_;
  const std::uint32_t process_id_ = os::process_id();
  std::uint64_t origin_ = 0;
  /// Relaxed: the id is only compared. Another thread can ask about that phase only through a context, which
  /// the host must hand over with synchronization of its own.
  mutable std::atomic<std::uint64_t> first_phase_{0};
  /// Relaxed: lane numbers only have to be unique. A report that races with a new lane leaves that lane out.
  std::atomic<std::uint32_t> lane_count_{0};
  fixed_text<159> file_name_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
