// The library's one kind of lock.
#pragma once

#include <phasetrace/platform/system.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A spin lock with back-off. It needs no construction at run time and no destruction, so it works during
/// start-up and exit. `holder` is the id of the process that took the lock, so a forked child sees its
/// parent's lock as free.
///
/// `try_lock` is a sequentially consistent exchange, which pairs with the release store in `unlock`.
struct process_lock {
  std::uint32_t holder = 0;
};

/// Signal-safe.
inline bool try_lock(std::uint32_t& holder) noexcept {
  const std::uint32_t self = os::process_id();
  return os::exchange(holder, self) != self;
}

PHASETRACE_DETAIL_OUT_OF_LINE inline void lock(std::uint32_t& holder) noexcept {
  for (unsigned attempt = 0; !try_lock(holder) && os::back_off(attempt);)
    ++attempt;
}

inline void unlock(std::uint32_t& holder) noexcept { os::store(holder, 0U); }

/// A lock guard that also blocks signals. Otherwise a signal handler could deadlock by taking the lock again,
/// or jump out and leave the lock held for good.
class holding {
public:
  explicit holding(std::uint32_t& holder) noexcept : holder_{holder} { lock(holder_); }
  explicit holding(process_lock& taken) noexcept : holding{taken.holder} {}
  ~holding() { unlock(holder_); }
  holding(const holding&) = delete;
  holding& operator=(const holding&) = delete;

private:
  const os::signals_held signals_;
  std::uint32_t& holder_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
