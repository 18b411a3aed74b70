// A memory fence in two halves: free on the side that runs often, and expensive on the side that runs seldom.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/console.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// If one thread runs "store A, light(), load B" and another "store B, heavy(), load A", at least one of them
/// sees the other's store. Where the kernel cannot interrupt the other threads for us, both are full fences.
class asymmetric_fence {
public:
  /// Call once, before either half.
  void prepare() noexcept {
    kernel_helps_.store(os::prepare_to_fence_all_threads(), std::memory_order_relaxed);
  }

  /// Whether `light()` is no more than a barrier to the compiler.
  bool is_light_free() const noexcept { return kernel_helps_.load(std::memory_order_relaxed); }

  void light() const noexcept {
    os::compiler_fence();
    if (PHASETRACE_DETAIL_UNLIKELY(!is_light_free()))
      os::full_fence();
    os::compiler_fence();
  }

  /// One thread at a time. If the kernel stops helping, as when the host enters a sandbox, this calls
  /// `stop_relying()`, which must end every other use of `is_light_free`.
  template <class StopRelying>
  void heavy(StopRelying stop_relying) noexcept {
    os::full_fence();
    if (!is_light_free() || os::fence_all_threads())
      return;
    kernel_helps_.store(false, std::memory_order_relaxed);
    stop_relying();
    os::full_fence();
    warn({"the system now refuses membarrier; recording goes on, and costs more"});
    // A thread that has passed `light()` without a fence made its store before that. A processor holds a
    // store back for microseconds at most, and not past an interrupt.
    for (const std::int64_t drained = os::steady_ns() + drain_ns; os::steady_ns() < drained;)
      os::sleep_for(drain_ns);
  }

private:
  static constexpr std::int64_t drain_ns = 20'000'000;

  std::atomic<bool> kernel_helps_{false};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
