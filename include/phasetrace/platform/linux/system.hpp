// The parts of system.hpp that use Linux's own calls. posix/portable.hpp has their portable forms.
#pragma once

#include <phasetrace/platform/linux/loader.hpp>
#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/platform/posix/process.hpp>
#include <phasetrace/support/hash.hpp>

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <linux/membarrier.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

#ifdef __x86_64__
inline std::uint64_t read_counter() noexcept { return __builtin_ia32_rdtsc(); }

/// Trust the TSC exactly when the kernel does. The kernel uses it as its clock source only while its rate is
/// constant and the cores are synchronized.
inline bool counter_is_trusted() noexcept {
  char name[8];
  return read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
                         sizeof name) == "tsc\n";
}
#elif defined(__aarch64__)
/// The counter may run at only 24 MHz. A recording keeps phases at least a tick apart, so scale the counter
/// up until a tick is about a nanosecond.
inline std::uint64_t read_counter() noexcept {
  std::uint64_t count = 0;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count << 5U;
}

/// The architecture gives it a fixed rate, and the same value on every core.
inline bool counter_is_trusted() noexcept { return true; }
#else
inline std::uint64_t read_counter() noexcept { return static_cast<std::uint64_t>(steady_ns()); }
inline bool counter_is_trusted() noexcept { return false; }
#endif

/// What follows `label` in a /proc/.../status file, as a number in this base. 0 if it is not there.
inline std::uint64_t status_field(const char* status, const char* label, int base) noexcept {
  const char* line = std::strstr(status, label);
  return line != nullptr ? std::strtoull(line + std::strlen(label), nullptr, base) : 0;
}

/// `getrusage` is fast, but its peak survives `exec`. So a compiler that a large build tool started reports
/// the tool's peak, until the compiler's own peak is higher. Until then, the true peak is read from /proc,
/// whenever there have been new page faults.
PHASETRACE_DETAIL_OUT_OF_LINE inline std::int64_t peak_memory_meter::bytes() noexcept {
  rusage used{};
  // Both forms report the process's peak. RUSAGE_SELF is slower, because it sums the faults of all threads,
  // so use it only while the faults are needed.
  getrusage(is_inherited_ ? RUSAGE_SELF : RUSAGE_THREAD, &used);
  const std::int64_t reported = used.ru_maxrss * 1024, faults = used.ru_minflt + used.ru_majflt;
  if (is_inherited_ && faults != faults_) {
    char status[4096];
    status[read_small_file("/proc/self/status", status, sizeof status - 1).size()] = '\0';
    faults_ = faults;
    own_ = static_cast<std::int64_t>(status_field(status, "\nVmHWM:", 10) * 1024);
    first_reported_ = first_reported_ != 0 ? first_reported_ : reported;
    is_inherited_ = own_ != 0 && own_ < reported && reported == first_reported_;
  }
  return is_inherited_ ? own_ : reported;
}

inline std::uint32_t thread_id() noexcept { return static_cast<std::uint32_t>(syscall(SYS_gettid)); }

inline thread_name name_of_this_thread() noexcept {
  thread_name name;
  pthread_getname_np(pthread_self(), name.text, sizeof name.text);
  return name;
}

inline address_range stack_of_this_thread() noexcept {
  const undisturbed host;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return {};
  void* start = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(start), reinterpret_cast<std::uintptr_t>(start) + size};
}

inline bool ask_for_barrier(int command) noexcept {
  const undisturbed host;
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}
inline bool prepare_to_fence_all_threads() noexcept {
  return ask_for_barrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}
inline bool fence_all_threads() noexcept { return ask_for_barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED); }

inline void at_exit_with_status([[maybe_unused]] void (*note)(int, void*)) noexcept {
#ifdef __GLIBC__
  on_exit(note, nullptr);
#endif
}

// A weak reference, so that a program need not link with -ldl.
static void* look_up_symbol(void* library, const char* name) noexcept __attribute__((weakref("dlsym")));

/// Calls `dlopen`, found through `dlsym`, because a static link warns about any reference to `dlopen`, even a
/// weak reference.
inline void* open_module(const char* path, int flags) noexcept {
  void* found = look_up_symbol != nullptr ? look_up_symbol(RTLD_DEFAULT, "dlopen") : nullptr;
  return found != nullptr ? reinterpret_cast<void* (*)(const char*, int)>(found)(path, flags) : nullptr;
}

inline void pin_module_holding(const void* address) noexcept {
  struct search {
    std::uintptr_t address;
    const char* path;
  } wanted{reinterpret_cast<std::uintptr_t>(address), nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        auto& state = *static_cast<search*>(data);
        const elf_module& loaded = elf_module::from(info);
        for (const elf_segment& each : loaded)
          if (each.type == elf_segment::load_type &&
              state.address - loaded.base - each.address < each.memory_size)
            state.path = loaded.name;
        return state.path != nullptr ? 1 : 0;
      },
      &wanted);
  // The program itself has an empty path.
  if (wanted.path != nullptr && *wanted.path != '\0')
    open_module(wanted.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

inline std::string_view environment_variable(const char* name) noexcept {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

inline std::string_view read_command_line(char* into, std::size_t size) noexcept {
  return read_small_file("/proc/self/cmdline", into, size);
}

/// Empty if it is unknown.
inline void find_own_executable(path_text& path) noexcept {
  const ssize_t size = readlink("/proc/self/exe", path.data(), path_text::capacity);
  path.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
}

inline std::uint64_t random_bits() noexcept {
  std::uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, GRND_NONBLOCK) != sizeof bits)
    bits = hash_pair(static_cast<std::uint64_t>(wall_ns()), thread_id());
  return bits;
}

inline void discard_pending(const sigset_t& raised, int /*number*/) noexcept {
  const timespec at_once{};
  sigtimedwait(&raised, nullptr, &at_once);
}

inline std::string_view describe_error(int error) noexcept {
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 232
  const char* text = strerrordesc_np(error); // Unlike `strerror`, it does not load translations.
  return text != nullptr ? text : "Unknown error";
#else
  return std::strerror(error);
#endif
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
