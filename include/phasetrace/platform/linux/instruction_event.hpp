// The count of a thread's instructions, as a perf event.
#pragma once

#include <phasetrace/platform/instruction_event.hpp>
#include <phasetrace/platform/linux/perf_event.hpp>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline int instruction_event::open() noexcept {
  perf_event_attr wanted{};
  wanted.type = PERF_TYPE_HARDWARE;
  wanted.config = PERF_COUNT_HW_INSTRUCTIONS;
  wanted.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  const int event = open_perf_event(wanted, 0);
  if (event < 0)
    return errno;
  descriptor_ = spare_copy_of(event);
  id_ = id_of_perf_event(descriptor_);
  ::close(event);
  return id_ != 0 ? 0 : EMFILE;
}

inline bool instruction_event::read(std::uint64_t& count) const noexcept {
  struct {
    std::uint64_t count, enabled_ns, running_ns;
  } reading{};
  if (id_ == 0 || id_of_perf_event(descriptor_) != id_ ||
      ::read(descriptor_, &reading, sizeof reading) != sizeof reading)
    return false;
  count = reading.count;
  return reading.running_ns == reading.enabled_ns;
}

inline void instruction_event::close() const noexcept {
  if (id_ != 0 && id_of_perf_event(descriptor_) == id_)
    syscall(SYS_close, descriptor_); // Not `close`, which is a cancellation point.
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
