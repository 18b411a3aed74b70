// An asymmetric memory fence: free on the side that runs often, and expensive on the side that runs seldom.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/console.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Gives the guarantee of two sequentially consistent fences. In this pattern, at least one of the two loads
/// sees the other thread's store:
///
///     thread 1:  store A;  light();  load B;
///     thread 2:  store B;  heavy();  load A;
///
/// `light()` is only a compiler barrier. `heavy()` calls `membarrier`, which makes every running thread of
/// the process execute a full fence. If thread 1 executes that fence after its store, thread 2 sees A.
/// Otherwise thread 1's load comes after the fence, and sees B. Without `membarrier`, both halves are full
/// fences.
class asymmetric_fence {
public:
  /// Call once, before either half.
  void prepare() noexcept {
    kernel_helps_.store(os::prepare_to_fence_all_threads(), std::memory_order_relaxed);
  }

  /// Whether `light()` is only a compiler barrier.
  bool is_light_free() const noexcept { return kernel_helps_.load(std::memory_order_relaxed); }

  void light() const noexcept {
    os::compiler_fence();
    if (PHASETRACE_DETAIL_UNLIKELY(!is_light_free()))
      os::full_fence();
    os::compiler_fence();
  }

  /// Only one thread at a time may call this. `membarrier` can start to fail, as when the host enters a
  /// sandbox. This function then switches to full fences for good, and calls `stop_relying()`, which must
  /// turn off every fast path that was enabled because `is_light_free()` was true.
  template <class StopRelying>
  void heavy(StopRelying stop_relying) noexcept {
    os::full_fence();
    if (!is_light_free() || os::fence_all_threads())
      return;
    kernel_helps_.store(false, std::memory_order_relaxed);
    stop_relying();
    os::full_fence();
    warn({"the system now refuses membarrier; recording goes on, and costs more"});
    // Another thread may have just passed `light()` without a fence, and its store may still be in its
    // processor's store buffer. Wait for that buffer to drain. This relies on the hardware and not on the C++
    // memory model: a processor delays a store for microseconds at most, and never past an interrupt.
    for (const std::int64_t drained = os::steady_ns() + drain_ns; os::steady_ns() < drained;)
      os::sleep_for(drain_ns);
  }

private:
  static constexpr std::int64_t drain_ns = 20'000'000;

  /// Relaxed. `prepare` sets it before the bus is published to other threads. After that it can only change
  /// to false, and the wait in `heavy` covers a thread that still read true.
  std::atomic<bool> kernel_helps_{false};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
