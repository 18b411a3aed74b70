// A recorder's sample lanes: one for each thread that has been sampled.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/platform/posix/memory.hpp>
#include <phasetrace/runtime/recorder/sample_lane.hpp>

#include <atomic>
#include <cstddef>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in fresh pages.
class sample_lanes {
public:
  sample_lanes() noexcept {} // NOLINT(modernize-use-equals-default): the list stays untouched

  /// Any thread; signal-safe. `own` is this process's recording: a forked child leaves its parent's lanes
  /// alone.
  void add(recording& own, const experimental::sample_event& sample) noexcept {
    sample_lane*& held = lanes_[sample.thread->index];
    if (held == nullptr || &held->target() != &own) {
      is_used_.store(true, std::memory_order_relaxed);
      // Not `create_in_pages`: telling a leak checker of the pages takes a lock, and they point to no heap.
      void* pages = os::allocate_pages(sizeof(sample_lane));
      held = pages != nullptr ? new (pages) sample_lane{own} : nullptr;
    }
    if (held != nullptr)
      held->add(sample);
    else
      own.count_drop(drop_reason::no_memory);
  }

  /// Once no sample can come.
  void destroy(const recording* own) noexcept {
    for (std::size_t i = 0; i < limits::threads && is_used_.load(std::memory_order_relaxed); ++i) {
      if (sample_lane* each = lanes_[i]; each != nullptr && &each->target() == own) {
        each->~sample_lane();
        os::free_pages(each, sizeof(sample_lane));
      }
    }
  }

private:
  std::atomic<bool> is_used_{false};
  /// By thread index; each is touched only by the handler of the thread that has that index.
  sample_lane* lanes_[limits::threads];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
