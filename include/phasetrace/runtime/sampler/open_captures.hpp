// Which captures are open, in a form that any thread's signal handler can read.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/runtime/bus/per_thread.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct sampled_thread;

/// Must be created in zeroed pages. Signal-safe. Every `process` argument is the id of the calling process.
///
/// Only an entry's own thread opens a capture. It stores `since_ticks`, and then `until_ns` with release
/// ordering. `is_open` loads `until_ns` with acquire ordering, so a reader that sees the capture open also
/// sees its start, and `since_ticks` can be relaxed. `remove` publishes no data, so it is relaxed too. A
/// signal handler that races with either change wrongly takes or skips one sample at the capture's edge.
class open_captures {
public:
  struct entry {
    std::atomic<std::uint64_t> since_ticks{0};
    /// 0 while no capture is open.
    std::atomic<std::int64_t> until_ns{0};
    /// The thread's state in the sampler. Only the entry's own thread uses this member.
    sampled_thread* armed = nullptr;

    bool is_open(std::int64_t now_ns) const noexcept {
      return now_ns < until_ns.load(std::memory_order_acquire);
    }
  };

  /// Null when there is no memory. Call on `thread`.
  entry* entry_of(const raw_thread& thread) noexcept { return entries_.find_or_take(thread); }

  /// Opens a capture. It covers the thread's phases that begin at or after `since_ticks`, until the steady
  /// clock passes `until_ns`. Returns false when there is no memory. Call it on `thread`.
  bool add(const raw_thread& thread, std::uint64_t since_ticks, std::int64_t until_ns) noexcept {
    entry* own = entry_of(thread);
    if (own != nullptr) {
      own->since_ticks.store(since_ticks, std::memory_order_relaxed);
      own->until_ns.store(until_ns, std::memory_order_release);
    }
    return own != nullptr;
  }

  /// Closes the thread's capture, and returns the `until_ns` that was passed to `add`.
  std::int64_t remove(const raw_thread& thread) noexcept {
    entry* own = entries_.at(thread.index, os::process_id());
    return own != nullptr ? own->until_ns.exchange(0, std::memory_order_relaxed) : INT64_MAX;
  }

  bool any(std::uint32_t process, std::int64_t now_ns) const noexcept {
    for (std::uint32_t index = 0; index < entries_.size(); ++index)
      if (open_at(index, process, now_ns) != nullptr)
        return true;
    return false;
  }

  /// Whether `phase` is filed under a captured phase, on its own thread or through adopted contexts.
  bool cover(const raw_phase* phase, std::uint32_t process, std::int64_t now_ns) const noexcept {
    for (; phase != nullptr; phase = phase->parent)
      if (const entry* its = open_at(phase->head.thread->index, process, now_ns);
          its != nullptr && phase->start_ticks >= its->since_ticks.load(std::memory_order_relaxed))
        return true;
    return false;
  }

  /// Whether the thread with this index is in a capture of its own, and has adopted another thread's `phase`.
  bool has_borrowed_work(std::uint32_t index, const raw_phase* phase, std::uint32_t process,
                         std::int64_t now_ns) const noexcept {
    while (phase != nullptr && phase->head.thread->index == index)
      phase = phase->parent;
    return phase != nullptr && open_at(index, process, now_ns) != nullptr;
  }

private:
  const entry* open_at(std::uint32_t index, std::uint32_t process, std::int64_t now_ns) const noexcept {
    const entry* found = entries_.at(index, process);
    return found != nullptr && found->is_open(now_ns) ? found : nullptr;
  }

  per_thread<entry> entries_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
