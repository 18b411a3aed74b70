// Which captures are open, in a form that any thread's signal handler can read.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/listeners/profiler/backend.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in fresh pages. Signal-safe. A race with a change costs one sample at a capture's edge.
class open_captures {
public:
  /// It covers its thread's phases that begin from `since_ticks`, until the steady clock passes `until_ns`.
  void add(const capture& begun, std::uint32_t process, std::uint64_t since_ticks,
           std::int64_t until_ns) noexcept {
    entry& own = entries_[begun.thread.index];
    own.since_ticks.store(since_ticks, std::memory_order_relaxed);
    own.until_ns.store(until_ns, std::memory_order_relaxed);
    own.process.store(process, std::memory_order_release);
    for (std::size_t used = used_.load();
         used <= begun.thread.index && !used_.compare_exchange_weak(used, begun.thread.index + 1);) {
    }
  }

  /// Returns the `until_ns` that it was added with.
  std::int64_t remove(const capture& ended) noexcept {
    entry& own = entries_[ended.thread.index];
    own.process.store(0, std::memory_order_relaxed);
    return own.until_ns.load(std::memory_order_relaxed);
  }

  bool any(std::uint32_t process, std::int64_t now_ns) const noexcept {
    return std::any_of(entries_, entries_ + used_.load(std::memory_order_relaxed),
                       [&](const entry& each) { return each.is_open(process, now_ns); });
  }

  /// Whether `phase` is filed under a captured phase, on its own thread or through adopted contexts.
  bool cover(const open_phase* phase, std::uint32_t process, std::int64_t now_ns) const noexcept {
    for (; phase != nullptr; phase = phase->parent) {
      const entry& its = entries_[phase->thread->index];
      if (its.is_open(process, now_ns) &&
          phase->start_ticks >= its.since_ticks.load(std::memory_order_relaxed))
        return true;
    }
    return false;
  }

  /// Whether the thread with this index is in a capture of its own, and has adopted another thread's `phase`.
  bool has_borrowed_work(std::uint32_t index, const open_phase* phase, std::uint32_t process,
                         std::int64_t now_ns) const noexcept {
    while (phase != nullptr && phase->thread->index == index)
      phase = phase->parent;
    return phase != nullptr && entries_[index].is_open(process, now_ns);
  }

private:
  struct entry {
    /// 0 if there is none. A forked child finds its parent's here.
    std::atomic<std::uint32_t> process;
    std::atomic<std::uint64_t> since_ticks;
    std::atomic<std::int64_t> until_ns;

    bool is_open(std::uint32_t in_process, std::int64_t now_ns) const noexcept {
      return process.load(std::memory_order_acquire) == in_process &&
             now_ns < until_ns.load(std::memory_order_relaxed);
    }
  };

  std::atomic<std::size_t> used_{0};
  /// By thread index.
  entry entries_[limits::threads];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
