// Recording a process's phases and bus events, to a file or in memory.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/late_source.hpp>
#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/read/snapshots.hpp>
#include <phasetrace/listeners.hpp>
#include <phasetrace/runtime/recorder/live_session.hpp>
#include <phasetrace/support/result.hpp>

#include <chrono>
#include <cstdint>
#include <cstring>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct session_options {
  /// The folder for the recording, created if it is missing. If empty, the session keeps its totals in
  /// memory, and no timeline.
  std::string directory;
  /// The first part of the file's name. If empty, the program's name is used.
  std::string name;
  data_mode data = data_mode::timeline;
  /// Shorter phases stay off the timeline. 100 us by default.
  std::chrono::nanoseconds granularity{detail::recording_settings{}.granularity_ns};
  /// The timeline stops at this size, 256 MB by default. Its last sixteenth is kept for phases of 10 ms and
  /// more.
  std::uint64_t max_timeline_bytes = detail::recording_settings{}.max_timeline_bytes;
  /// Once the totals take this many bytes, 64 MB by default, new subjects become `(other)`. At 1.25 times
  /// this size, new call paths become `(other)` too.
  std::uint64_t max_totals_bytes = detail::recording_settings{}.max_totals_bytes;
  /// Once the sampled stacks take this many bytes, 64 MB by default, a sample with a new stack is counted
  /// without its stack.
  std::uint64_t max_sample_bytes = detail::recording_settings{}.max_sample_bytes;
  /// Shared by the processes of one run. If empty, it is PHASETRACE_RUN_ID, or else a new random id.
  std::string run_id;
  /// If false, nothing is recorded until `activate()`.
  bool active = true;
  /// Gives each phase the metric `cpu_ns`: the CPU time of its thread while it was open.
  bool cpu_time = false;
  /// Gives each phase the metric `rss_growth_bytes`: how far the peak of the whole process's resident memory
  /// rose while it was open.
  bool memory = false;
};

/// The defaults, changed by PHASETRACE_DIR, PHASETRACE_NAME, PHASETRACE_DATA, PHASETRACE_GRANULARITY_US,
/// PHASETRACE_TIMELINE_MB, PHASETRACE_CPU_TIME and PHASETRACE_MEMORY.
inline session_options session_options_from_environment() {
  detail::path_text directory;
  const detail::recording_settings read = detail::recording_settings_from_environment(directory);
  session_options options;
  options.directory = read.directory;
  options.name = read.name;
  options.data = read.data;
  options.granularity = std::chrono::nanoseconds{read.granularity_ns};
  options.max_timeline_bytes = read.max_timeline_bytes;
  options.cpu_time = read.cpu_time;
  options.memory = read.memory;
  return options;
}

/// Records, on all threads, exactly the phases that begin while the session is active, and the bus events of
/// that time.
///
/// The recording is valid at every instant, so nothing is lost if the process dies. If the session cannot
/// record, it warns once and does nothing. Any thread may call any member at any time, even inside a phase or
/// a listener. In a forked child, the session continues in a new recording for the child.
class session {
public:
  explicit session(session_options options = {}) noexcept
      : outcome_{detail::live_session::start({options.directory, options.name, options.run_id, options.data,
                                              options.granularity.count(), options.max_timeline_bytes,
                                              options.max_totals_bytes, options.max_sample_bytes,
                                              options.active, options.cpu_time, options.memory},
                                             detail::live_session::owner::program)},
        directory_{std::move(options.directory)} {}
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session() {
    finalize();
    if (live() != nullptr)
      live()->close();
  }

  /// These do nothing once the session is finalized. A phase that began while the session was active is
  /// recorded to its end, even after `deactivate`.
  void activate() noexcept { set_active(true); }
  void deactivate() noexcept { set_active(false); }
  bool is_active() const noexcept { return live() != nullptr && live()->is_active(); }

  /// Stops recording permanently, and marks the recording finished. Phases that are still open are timed up
  /// to now, and marked incomplete. Call this before `_exit`, or the process is reported as having died.
  void finalize() noexcept {
    if (is_active())
      detail::flush_late_source(detail::flush_extent::everything);
    if (live() != nullptr)
      live()->finalize();
  }

  /// The totals for `range`. Taking a snapshot removes nothing from the file. A snapshot has no timeline; for
  /// that, read the file at `path()`.
  ///
  /// A call that spans two ranges is counted in the first range, its time is split between the two, and its
  /// metrics are in the second, except for counters, which are recorded at once. A series' least and greatest
  /// values may come from an earlier range.
  profile snapshot(snapshot_range range = snapshot_range::so_far) const {
    if (is_active())
      detail::flush_late_source(detail::flush_extent::ready);
    const detail::recording* own = own_recording();
    return own != nullptr ? snapshots_.take([own] { return copy_of(*own); }, range)
                          : detail::profile_builder{}.finish();
  }

  /// The path of this process's recording. Empty if there is no file.
  std::string path() const { return std::string{live() != nullptr ? live()->path() : ""}; }

  /// Fails if the recording could not be started, or could not grow.
  status health() const {
    if (live() == nullptr)
      return detail::explain_failure_to_start(directory_, outcome_.error, detail::failure_saying);
    if (const detail::recording* own = own_recording(); own != nullptr && own->store.error() != 0)
      return detail::failure_saying({"cannot extend the recording", path().empty() ? "" : " ", path(), ": ",
                                     detail::os::describe_error(own->store.error())});
    return {};
  }

private:
  detail::live_session* live() const noexcept { return outcome_.started; }
  const detail::recording* own_recording() const noexcept {
    return live() != nullptr ? live()->own_recording() : nullptr;
  }

  void set_active(bool active) noexcept {
    if (active != is_active())
      detail::flush_late_source(active ? detail::flush_extent::ready : detail::flush_extent::everything);
    if (live() != nullptr)
      live()->set_active(active);
  }

  /// Other threads may be writing the recording, so each word is copied with an atomic load.
  static detail::recording_image copy_of(const detail::recording& source) {
    // Read the clock before copying, so that any call which the copy shows as open had not ended by this
    // instant.
    detail::recording_image image{{}, source.now()};
    if (detail::disk::load(source.store.header().finished_at) == 0)
      source.calibrate(image.instant);
    source.store.copy_chunks([&image](std::size_t offset, const void* words, std::size_t size) {
      image.bytes.resize(std::max(image.bytes.size(), offset + size));
      for (std::size_t at = 0; at < size / sizeof(std::uint64_t); ++at) {
        const std::uint64_t word = detail::disk::load(static_cast<const std::uint64_t*>(words)[at]);
        std::memcpy(image.bytes.data() + offset + at * sizeof word, &word, sizeof word);
      }
    });
    return image;
  }

  const detail::live_session::start_outcome outcome_;
  const std::string directory_;
  mutable detail::snapshot_taker snapshots_;
};

namespace detail {

inline session_list sessions_after_flush(flush_extent extent) noexcept {
  const session_list sessions = session_list::of_process();
  if (sessions.has_own())
    flush_late_source(extent);
  return sessions;
}

} // namespace detail

/// Call the member function of the same meaning on every session that the program or any of its plugins has
/// created. They do not affect the session that `autostart.hpp` started, which belongs to whoever launched
/// the program.
inline void activate_sessions() noexcept {
  detail::sessions_after_flush(detail::flush_extent::ready).set_active(true);
}
inline void deactivate_sessions() noexcept {
  detail::sessions_after_flush(detail::flush_extent::everything).set_active(false);
}
inline void finalize_sessions() noexcept {
  detail::sessions_after_flush(detail::flush_extent::everything).finalize();
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
