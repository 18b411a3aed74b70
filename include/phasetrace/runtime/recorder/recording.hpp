// One process's recording while it is written: what all of its lanes share.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/format/varint.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/platform/posix/process.hpp>
#include <phasetrace/runtime/bus/tick_clock.hpp>
#include <phasetrace/runtime/recorder/chunk_store.hpp>
#include <phasetrace/runtime/recorder/clock_cost.hpp>
#include <phasetrace/runtime/recorder/options.hpp>
#include <phasetrace/support/result.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Relaxed: a limit need not be met to the byte.
struct table_budget {
  const std::uint64_t limit;
  std::atomic<std::uint64_t> taken{0};
};

/// Must be created in fresh pages. Any thread may use it once it is open.
class recording {
public:
  chunk_store store;
  table_budget totals_budget, samples_budget;
  /// Taken so far. Relaxed, as the budgets are.
  std::atomic<std::uint64_t> timeline_bytes{0};

  /// `options` outlives the recording, and has its directory as an absolute path.
  recording(const recording_options& options, tick_clock& clock) noexcept
      : totals_budget{options.max_totals_bytes},
        samples_budget{options.max_sample_bytes}, options_{options}, clock_{clock} {}

  status open() {
    const std::vector<std::string> command = os::command_line(longest_command_line);
    disk::file_header first{};
    disk::magic.copy(first.magic, sizeof first.magic);
    first.version = disk::version;
    first.flags = has_timeline() ? disk::file_header::has_timeline : 0;
    first.process_id = process_id_;
    first.parent_process_id = os::parent_process_id();
    first.granularity_ns = std::max<std::int64_t>(options_.granularity.count(), 0);
    origin_ = clock_.now();
    first.origin_wall_ns = os::wall_ns();
    first.ns_per_tick = disk::bits_of(clock_.ns_per_tick(origin_));

    const bool in_memory = options_.directory.empty();
    int failed = in_memory ? 0 : os::create_folders(options_.directory);
    if (failed == 0)
      failed = store.open(in_memory ? "" : new_path(command), first, process_fields(command));
    if (failed != 0)
      return failure{std::string{cannot_record} + " to " + (in_memory ? "memory" : options_.directory) +
                     ": " + std::string{os::describe_error(failed)}};
    return {};
  }

  const session_options& options() const noexcept { return options_; }
  tick_clock& clock() const noexcept { return clock_; }
  bool has_timeline() const noexcept {
    return options_.data == data_mode::timeline && !options_.directory.empty();
  }
  /// False in a forked child, which must leave it alone.
  bool belongs_to_this_process() const noexcept { return process_id_ == os::process_id(); }

  /// The clock's reading when the recording began.
  std::uint64_t origin() const noexcept { return origin_; }
  std::uint64_t now() const noexcept { return std::max(clock_.now(), origin_) - origin_; }

  /// False for a phase from before the recording. Signal-safe.
  bool includes(const open_phase& phase) const noexcept {
    return phase.start_ticks >= origin_ || phase.id == first_phase_.load(std::memory_order_relaxed);
  }
  /// In a forked child, the phase that starts the recording began a moment before its origin.
  void include(const open_phase& phase) const noexcept {
    if (phase.start_ticks < origin_)
      first_phase_.store(phase.id, std::memory_order_relaxed);
  }

  std::uint32_t next_lane() noexcept { return lane_count_.fetch_add(1, std::memory_order_relaxed); }
  void count_drop(drop_reason reason) const noexcept {
    disk::increment(store.header().drops[static_cast<std::size_t>(reason)]);
  }

  /// Brings the file's rate up to date, since a killed process cannot add it afterwards.
  double calibrate(std::uint64_t instant) const noexcept {
    const double rate = clock_.ns_per_tick(origin_ + instant);
    disk::store(store.header().ns_per_tick, disk::bits_of(rate));
    return rate;
  }

  void mark_finished() const noexcept {
    const std::uint64_t end = now();
    calibrate(end);
    disk::store(store.header().finished_at, end + 1);
  }

private:
  static constexpr std::size_t longest_command_line = std::size_t{128} * 1024;

  /// NAME-PID-RANDOM: neither containers that share a pid nor `exec`, which keeps it, can make two collide.
  std::string new_path(const std::vector<std::string>& command) const {
    std::string name = options_.name;
    if (name.empty())
      name = command.empty() ? "process" : file_name_of(command[0]);
    name = std::string{utf8_prefix(name, 100)};
    std::replace_if(
        name.begin(), name.end(),
        [](char each) { return each == '/' || static_cast<unsigned char>(each) < ' '; }, '_');
    return options_.directory + '/' + name + '-' + std::to_string(process_id_) + '-' + os::random_id(10) +
           std::string{options_.is_beside_automatic ? disk::own_extension : disk::extension};
  }

  std::string process_fields(const std::vector<std::string>& command) const {
    std::string fields;
    const auto add = [&fields](disk::process_field tag, std::string_view text) {
      char start[2 * longest_varint];
      fields.append(start, put_varint(put_varint(start, static_cast<std::uint64_t>(tag)), text.size()))
          .append(text);
    };
    for (const std::string& argument : command)
      add(disk::process_field::argument, argument);
    add(disk::process_field::host, os::host_name());
    add(disk::process_field::run_id, utf8_prefix(options_.run_id, limits::name_size));
    add(disk::process_field::session_name, utf8_prefix(options_.name, limits::name_size));
    add(disk::process_field::working_folder, os::working_folder());
    add(disk::process_field::clock_read_ps, std::to_string(os::cost_ps(64, [this] { clock_.now(); })));
    add(disk::process_field::system_call_ps, std::to_string(os::system_call_cost_ps()));
    return fields;
  }

  const recording_options& options_;
  tick_clock& clock_;
  const std::uint32_t process_id_ = os::process_id();
  std::uint64_t origin_ = 0;
  mutable std::atomic<std::uint64_t> first_phase_{0};
  std::atomic<std::uint32_t> lane_count_{0};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
