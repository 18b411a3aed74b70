// What became of the profiled phases of a process.
#pragma once

#include <phasetrace/events.hpp>
#include <phasetrace/runtime/bus/own_messages.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct capture_counts {
  /// The back end started and stopped.
  std::uint64_t succeeded = 0;
  /// It was unavailable, or could not start or stop.
  std::uint64_t failed = 0;
  /// The thread was inside another profiled phase.
  std::uint64_t ignored = 0;
  /// The filter or the fraction left it out.
  std::uint64_t filtered = 0;
};

namespace detail {

enum class capture_outcome : std::uint8_t { succeeded, failed, ignored, filtered };

/// Any thread may use it. Relaxed: nothing else depends on a count.
class capture_counter {
public:
  std::uint64_t next_id() noexcept { return last_id_.fetch_add(1, std::memory_order_relaxed) + 1; }

  /// Also publishes the new count.
  void add(capture_outcome outcome) noexcept {
    static constexpr const char* names[] = {"phasetrace/captures/succeeded", "phasetrace/captures/failed",
                                            "phasetrace/captures/ignored", "phasetrace/captures/filtered"};
    const auto at = static_cast<std::size_t>(outcome);
    publish_scalar(names[at], counts_[at].fetch_add(1, std::memory_order_relaxed) + 1);
  }

  capture_counts read() const noexcept {
    const auto count = [this](std::size_t at) { return counts_[at].load(std::memory_order_relaxed); };
    return {count(0), count(1), count(2), count(3)};
  }

  void reset() noexcept {
    for (std::atomic<std::uint64_t>& count : counts_)
      count.store(0, std::memory_order_relaxed);
  }

private:
  std::atomic<std::uint64_t> counts_[4] = {};
  std::atomic<std::uint64_t> last_id_{0};
};

inline std::string describe(const capture_counts& counts) {
  return std::to_string(counts.succeeded) + " succeeded, " + std::to_string(counts.failed) + " failed, " +
         std::to_string(counts.ignored) + " ignored, " + std::to_string(counts.filtered) + " filtered";
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
