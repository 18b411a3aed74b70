// Replaces the clock that times phases, so that tests can compare durations exactly.
#pragma once

#include <phasetrace/runtime/bus/install.hpp>

#include <atomic>
#include <cstdint>

namespace test {

/// Create it before any session, and while no other thread records. Each thread has its own time.
class fake_clock {
public:
  fake_clock() {
    now = 0;
    clock().use([]() noexcept { return now; });
  }
  ~fake_clock() { clock().start(); }
  fake_clock(const fake_clock&) = delete;
  fake_clock& operator=(const fake_clock&) = delete;

  /// A recorder moves a beginning or an end that has the same time as the one before by a nanosecond, so let
  /// some time pass between any two.
  static void pass(std::uint64_t ns) { now += ns; }
  static std::uint64_t time() { return now; }

private:
  static phasetrace::detail::tick_clock clock() {
    return phasetrace::detail::tick_clock{phasetrace::detail::hosted_bus::install()->clock};
  }

  static inline thread_local std::uint64_t now = 0;
};

} // namespace test
