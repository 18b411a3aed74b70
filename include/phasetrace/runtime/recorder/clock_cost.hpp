// What reading a clock costs on this machine.
#pragma once

#include <phasetrace/platform/system.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The picoseconds that one `read()` takes. Any round may be interrupted, so it keeps the quickest of a few.
template <class Read>
std::uint64_t cost_ps(unsigned reads_per_round, Read read) noexcept {
  std::uint64_t best_ns = INT32_MAX;
  for (int round = 0; round < 3; ++round) {
    const std::int64_t start_ns = os::steady_ns();
    for (unsigned i = 0; i < reads_per_round; ++i)
      read();
    const auto ns = static_cast<std::uint64_t>(os::steady_ns() - start_ns);
    best_ns = ns < best_ns ? ns : best_ns;
  }
  return best_ns * 1000 / reads_per_round;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
