// Opening a perf event, and keeping its descriptor out of the host's way.
//
// The host may close every descriptor, and then use the number for a file of its own. So a descriptor is
// asked for its event's id before each use.
#pragma once

#include <phasetrace/platform/system.hpp>

#include <cstdint>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// In user mode only, which needs no privilege. `thread` is 0 for the calling one. Returns the descriptor, or
/// -1 with `errno` set.
inline int open_perf_event(perf_event_attr& wanted, std::uint32_t thread) noexcept {
  wanted.size = sizeof wanted;
  wanted.exclude_kernel = wanted.exclude_hv = 1;
  return static_cast<int>(syscall(SYS_perf_event_open, &wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

/// 0 if it is no event.
inline std::uint64_t id_of_perf_event(int descriptor) noexcept {
  std::uint64_t id = 0;
  return descriptor >= 0 && ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

/// Above the numbers that scripts and programs count on. -1 if the host may need it more than we do.
inline int spare_copy_of(int descriptor) noexcept {
  constexpr int lowest = 100;
  rlimit limit{};
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, lowest);
  if (copy < 0 || (getrlimit(RLIMIT_NOFILE, &limit) == 0 && static_cast<rlim_t>(copy) < limit.rlim_cur / 4))
    return copy;
  close(copy);
  return -1;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
