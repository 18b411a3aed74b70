// A memory fence in two halves: free on the side that runs often, dear on the side that runs seldom.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/undisturbed.hpp>

#include <atomic>

#ifdef PHASETRACE_DETAIL_LINUX
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// If one thread runs "store A, light(), load B" and another "store B, heavy(), load A", at least one of them
/// sees the other's store. Where the kernel cannot interrupt the other threads for us, both are full fences.
class asymmetric_fence {
public:
  /// Call once, before either half.
  void prepare() noexcept { kernel_helps_ = register_with_kernel(); }

  /// Whether `light()` is no more than a barrier to the compiler.
  bool is_light_free() const noexcept { return kernel_helps_; }

  void light() const noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(!kernel_helps_))
      full_fence();
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  void heavy() const noexcept {
    full_fence();
    if (kernel_helps_)
      interrupt_other_threads();
  }

private:
  // Not std::atomic_thread_fence, which g++ warns about under ThreadSanitizer.
  static void full_fence() noexcept { __sync_synchronize(); }

#ifdef PHASETRACE_DETAIL_LINUX
  static bool register_with_kernel() noexcept {
    return ask_kernel(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  }
  static void interrupt_other_threads() noexcept { ask_kernel(MEMBARRIER_CMD_PRIVATE_EXPEDITED); }

  static bool ask_kernel(int command) noexcept {
    const undisturbed host;
    return syscall(SYS_membarrier, command, 0, 0) == 0;
  }
#else
  static bool register_with_kernel() noexcept { return false; }
  static void interrupt_other_threads() noexcept {}
#endif

  bool kernel_helps_ = false;
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
