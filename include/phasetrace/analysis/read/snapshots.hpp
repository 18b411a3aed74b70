// Profiles of a recording that this process is writing.
#pragma once

#include <phasetrace/analysis/read/interval.hpp>
#include <phasetrace/analysis/read/recording_import.hpp>
#include <phasetrace/analysis/read/sample_import.hpp>
#include <phasetrace/support/lock.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

enum class snapshot_range {
  /// From the start of the session.
  so_far,
  /// From the session's previous snapshot, whichever range that had. If there was none, from the start of the
  /// session.
  since_last
};

namespace detail {

/// A copy of the bytes that hold a recording's totals. `instant` is the time at which copying began, in
/// ticks.
struct recording_image {
  std::string bytes;
  std::uint64_t instant;
};

/// Thread-safe. Even when calls to `take` overlap, each `since_last` range starts where exactly one other
/// snapshot ended.
class snapshot_taker {
public:
  /// `copy()` returns a `recording_image`.
  template <class Copy>
  profile take(Copy copy, snapshot_range range) {
    reading_pointer earlier, now;
    do {
      earlier = latest();
      now = read(copy());
    } while (now != nullptr && !replace_latest(earlier, now));

    profile_builder builder;
    if (now == nullptr)
      return builder.finish();
    process_info process = describe_process(now->recording, {});
    // The pids differ in a forked child, which has inherited a reading of its parent's recording.
    if (range == snapshot_range::so_far || earlier == nullptr ||
        earlier->recording.header.process_id != process.pid) {
      add_whole(now->recording, std::move(process), builder);
    } else {
      const std::int64_t start_ns = std::min(now->recording.to_ns(earlier->instant), process.duration_ns);
      process.start_ns += start_ns;
      process.duration_ns -= start_ns;
      const parsed_recording gained = gained_between(*earlier, *now);
      process.overhead_ns = estimate_overhead_ns(gained);
      add_whole(gained, std::move(process), builder);
    }
    return builder.finish();
  }

private:
  using reading_pointer = std::shared_ptr<const recording_reading>;

  static void add_whole(const parsed_recording& recording, process_info process, profile_builder& builder) {
    import_recording(recording, std::move(process), true, builder);
    import_samples(recording, builder);
  }

  static reading_pointer read(recording_image copied) {
    std::uint64_t instant = copied.instant;
    byte_source image{std::move(copied.bytes)};
    result<parsed_recording> parsed = parsed_recording::read(image, {}, false);
    if (!parsed)
      return nullptr;
    if (parsed->is_finished())
      instant = parsed->header.finished_at - 1;
    for (const auto& [number, lane] : parsed->lanes)
      instant = std::max(instant, lane.tables.last_instant());
    parsed->duration_ns = parsed->to_ns(instant);
    return std::make_shared<const recording_reading>(recording_reading{std::move(*parsed), instant});
  }

  // Nothing is allocated or freed under the lock: the host's allocator may record, and a listener may take a
  // snapshot.

  reading_pointer latest() noexcept {
    const holding guard{lock_};
    return latest_;
  }

  /// A compare-and-swap. Returns false if another thread has already replaced `expected`.
  bool replace_latest(const reading_pointer& expected, reading_pointer next) noexcept {
    const holding guard{lock_};
    if (latest_ != expected)
      return false;
    latest_.swap(next);
    return true;
  }

  process_lock lock_;
  reading_pointer latest_;
};

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
