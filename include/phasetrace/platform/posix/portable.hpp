// The portable mode's versions of the functions in linux/system.hpp.
#pragma once

#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/platform/posix/process.hpp>
#include <phasetrace/support/hash.hpp>

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <sys/resource.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline std::uint64_t read_counter() noexcept { return static_cast<std::uint64_t>(steady_ns()); }
inline bool counter_is_trusted() noexcept { return false; }

/// The system's peak, uncorrected. It survives `exec`, so it may be the peak of the program that started this
/// program.
inline std::int64_t peak_memory_meter::bytes() noexcept {
#ifdef __APPLE__
  constexpr std::int64_t unit = 1;
#else
  constexpr std::int64_t unit = 1024;
#endif
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  return used.ru_maxrss * unit;
}

/// Thread ids count up from the process id, in the order in which threads first call this function. The
/// increment is relaxed, because the numbers only have to be unique.
inline std::uint32_t thread_id() noexcept {
  static std::uint32_t threads = 0;
  static thread_local const std::uint32_t order = __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED);
  return process_id() + order;
}

inline thread_name name_of_this_thread() noexcept { return {}; }
inline address_range stack_of_this_thread() noexcept { return {}; }
inline bool prepare_to_fence_all_threads() noexcept { return false; }
inline bool fence_all_threads() noexcept { return false; }
inline void at_exit_with_status(void (* /*note*/)(int, void*)) noexcept {}

inline void pin_module_holding(const void* address) noexcept {
  Dl_info found{};
  // `dlopen` may fail for the executable itself, which needs no pinning. Clear that error, so that the host's
  // next `dlerror` does not report it.
  if (dladdr(address, &found) != 0 &&
      dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr)
    dlerror();
}

inline std::string_view environment_variable(const char* name) noexcept {
  const char* value = getuid() == geteuid() && getgid() == getegid() ? std::getenv(name) : nullptr;
  return value != nullptr ? value : "";
}

// POSIX gives a library no way to find the command line.
inline std::string_view read_command_line(char* /*into*/, std::size_t /*size*/) noexcept { return {}; }

inline std::uint64_t random_bits() noexcept {
  char bits[sizeof(std::uint64_t)];
  return read_small_file("/dev/urandom", bits, sizeof bits).size() == sizeof bits
             ? load_bytes<std::uint64_t>(bits)
             : hash_pair(static_cast<std::uint64_t>(wall_ns()), thread_id());
}

inline void discard_pending(const sigset_t& raised, int number) noexcept {
  if (sigset_t pending; sigpending(&pending) == 0 && sigismember(&pending, number) == 1)
    sigwait(&raised, &number);
}

inline std::string_view describe_error(int error) noexcept { return std::strerror(error); }

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
