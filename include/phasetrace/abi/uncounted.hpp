// Keeping the library's work outside the bus out of the count of basic blocks.
#pragma once

#include <phasetrace/abi/services.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Restores the calling thread's count of basic blocks at the end of the scope. Use it around work that
/// differs from run to run. No phase may begin or end in the scope. Signal-safe.
class uncounted_blocks {
public:
  PHASETRACE_DETAIL_UNCOUNTED uncounted_blocks() noexcept {
    if (void* counter = os::load(state_so_far().services[static_cast<std::size_t>(service::block_counter)])) {
      count_ = static_cast<phasetrace_abi_block_counter*>(counter)->of_this_thread();
      kept_ = *count_;
    }
  }
  PHASETRACE_DETAIL_UNCOUNTED ~uncounted_blocks() {
    if (count_ != nullptr)
      *count_ = kept_;
  }
  uncounted_blocks(const uncounted_blocks&) = delete;
  uncounted_blocks& operator=(const uncounted_blocks&) = delete;

private:
  volatile std::uint64_t* count_ = nullptr;
  std::uint64_t kept_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
