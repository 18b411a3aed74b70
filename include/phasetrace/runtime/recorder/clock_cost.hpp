// What reading a clock costs on this machine.
#pragma once

#include <phasetrace/platform/posix/clock.hpp>

#include <algorithm>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// Picoseconds for one `read()`: the best of a few short rounds, since any one may be interrupted.
template <class Read>
std::int64_t cost_ps(int reads_per_round, Read read) noexcept {
  std::int64_t best_ns = INT32_MAX;
  for (int round = 0; round < 3; ++round) {
    const std::int64_t start_ns = steady_ns();
    for (int i = 0; i < reads_per_round; ++i)
      read();
    best_ns = std::min(best_ns, steady_ns() - start_ns);
  }
  return best_ns * 1000 / reads_per_round;
}

/// A thread's CPU time, unlike the time of day, takes a real system call.
inline std::int64_t system_call_cost_ps() noexcept {
  return cost_ps(4, [] { read_clock(CLOCK_THREAD_CPUTIME_ID); });
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
