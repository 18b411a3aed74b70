// What the parts of the sampled host share.
#pragma once

#include <phasetrace/profiled_phase.hpp>

#include <cstdint>
#include <ctime>

namespace pt = phasetrace;

/// Makes `run` what the host does when `name` is its first argument. Its result is the exit status.
bool add_mode(const char* name, int (*run)(double argument));

inline std::int64_t now_ns(clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

/// Uses this much CPU time, nearly all of it in the caller's own code.
///
/// It seldom reads the CPU clock: each read lets a busy kernel switch threads between its ticks, and a thread
/// that misses the ticks gets no samples from the timer.
__attribute__((always_inline)) inline void burn(double milliseconds) {
  const std::int64_t end = now_ns() + static_cast<std::int64_t>(milliseconds * 1e6);
  for (std::int64_t left = end - now_ns(); left > 0; left = end - now_ns())
    for (const std::int64_t soonest = now_ns(CLOCK_MONOTONIC) + left; now_ns(CLOCK_MONOTONIC) < soonest;)
      for (int i = 0; i < 400'000; ++i)
        asm volatile("");
}

/// After a call, keeps the caller's frame on the stack.
#define NO_TAIL_CALL asm volatile("" ::: "memory")
/// Not inlined, cloned or merged with a twin.
#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
