// Randomizing a trigger's period. Any fixed period can fall into step with work that repeats, and then keeps
// sampling the same part of that work.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A period is drawn at random between 0.5 and 1.5 times the mean, and the next period is `2 * mean -
/// period`. So the average rate is exact even over a short stretch. Used by one thread; signal-safe.
class period_schedule {
public:
  /// Call at each signal, with the thread's CPU clock. Returns the period to set, or 0 to keep the current
  /// period.
  std::uint64_t next(std::uint64_t mean, std::int64_t cpu_ns, bool is_in_ns) noexcept {
    if (signals_++ % signals_for_each != 0)
      return 0;
    const bool is_mirror = signals_ / signals_for_each % 2 != 0 && offset_ < mean;
    offset_ = is_mirror ? mean - offset_ : hash_pair(static_cast<std::uint64_t>(cpu_ns), offset_) % mean;
    std::uint64_t period = mean / 2 + offset_;
    // Setting a period restarts the countdown, which loses the time that this signal took to arrive. Shorten
    // the period to make up for that.
    if (const auto late = static_cast<std::uint64_t>(cpu_ns - due_ns_); is_in_ns && late < mean / 2)
      period -= late / signals_for_each;
    due_ns_ = cpu_ns + static_cast<std::int64_t>(signals_for_each * period);
    return period;
  }

private:
  /// Each period is kept for this many signals. In a virtual machine, setting a period can cost as much as
  /// all the rest of a sample.
  static constexpr std::uint64_t signals_for_each = 4;

  std::uint64_t signals_ = 0, offset_ = 0;
  std::int64_t due_ns_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
