// Opening a perf event, and keeping its descriptor out of the host's way.
//
// The host may close every descriptor, and then reuse the number for a file of its own. So before each use of
// a descriptor, callers check that it still has the event's id.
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

/// Opens an event that counts only in user mode, which needs no privilege. `thread` is 0 for the calling
/// thread. Returns the descriptor, or -1 with `errno` set.
inline int open_perf_event(perf_event_attr& wanted, std::uint32_t thread) noexcept {
  wanted.size = sizeof wanted;
  wanted.exclude_kernel = wanted.exclude_hv = 1;
  return static_cast<int>(syscall(SYS_perf_event_open, &wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

/// Returns 0 if the descriptor is not a perf event.
inline std::uint64_t id_of_perf_event(int descriptor) noexcept {
  std::uint64_t id = 0;
  return descriptor >= 0 && ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

/// Duplicates the descriptor to a number above the low numbers that scripts and programs rely on. Returns -1
/// if the copy would lie beyond the first quarter of the descriptor limit, because the host may need the
/// rest.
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
