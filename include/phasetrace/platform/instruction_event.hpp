// The processor's count of one thread's instructions in user mode.
#pragma once

#include <phasetrace/platform/system.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// It starts as zeros, and has no destructor. It may change `errno`.
class instruction_event {
public:
  /// For the calling thread. Returns 0 or an errno value.
  int open() noexcept;
  /// False if it is not open, if the host has closed its descriptor, or if it has missed some instructions:
  /// the kernel may lend the counter to another event, and some cores of a hybrid processor lack it.
  bool read(std::uint64_t& count) const noexcept;
  void close() const noexcept;

private:
  [[maybe_unused]] int descriptor_;
  /// 0 unless it is open.
  [[maybe_unused]] std::uint64_t id_;
};

#ifndef PHASETRACE_DETAIL_LINUX
inline int instruction_event::open() noexcept { return ENOSYS; }
inline bool instruction_event::read(std::uint64_t& /*count*/) const noexcept { return false; }
inline void instruction_event::close() const noexcept {}
#endif

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os

#ifdef PHASETRACE_DETAIL_LINUX
#include <phasetrace/platform/linux/instruction_event.hpp>
#endif
