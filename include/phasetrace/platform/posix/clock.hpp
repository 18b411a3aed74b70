// The clocks of the machine.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/undisturbed.hpp>

#include <cstdint>
#include <ctime>
#include <fcntl.h>
#include <string_view>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline std::int64_t read_clock(clockid_t clock) noexcept {
  timespec now{};
  clock_gettime(clock, &now);
  return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

inline std::int64_t steady_ns() noexcept { return read_clock(CLOCK_MONOTONIC); }
/// In user code and in the kernel.
inline std::int64_t thread_cpu_ns() noexcept { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
inline std::int64_t wall_ns() noexcept { return read_clock(CLOCK_REALTIME); }

#if defined(PHASETRACE_DETAIL_LINUX) && defined(__x86_64__)

inline std::uint64_t read_counter() noexcept { return __builtin_ia32_rdtsc(); }

/// The kernel keeps its own time by the processor's counter only while it finds the rate constant and the
/// cores in step, so its choice is ours.
inline bool counter_is_trusted() noexcept {
  const undisturbed host;
  const int file =
      open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  char name[8] = {};
  const bool trusted = read(file, name, sizeof name - 1) > 0 && std::string_view{name} == "tsc\n";
  close(file);
  return trusted;
}

#else

inline std::uint64_t read_counter() noexcept { return static_cast<std::uint64_t>(steady_ns()); }
inline bool counter_is_trusted() noexcept { return false; }

#endif

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
