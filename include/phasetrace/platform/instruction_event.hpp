// The processor's count of one thread's instructions in user mode.
#pragma once

#include <phasetrace/platform/system.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// Must be zero-initialized, and has no destructor. Its functions may change `errno`.
class instruction_event {
public:
  /// For the calling thread. Returns 0 or an errno value.
  int open() noexcept;
  /// Returns false if the event is not open, if the host has closed its descriptor, or if it has missed some
  /// instructions. That happens when the kernel lends the hardware counter to another event, or the thread
  /// runs on a core of a hybrid processor that lacks the counter.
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
