// What the library needs of the operating system: time, memory, threads, signals, the process and its
// streams.
//
// This folder's headers are the whole interface, and name no type of any system's. Their functions are
// defined under linux/, posix/ and windows/. None throws. Those that can fail return 0 or an errno value,
// unless they say otherwise.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/support/fixed_text.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

// Time. All of it is signal-safe.

std::int64_t steady_ns() noexcept;
/// Since the Unix epoch.
std::int64_t wall_ns() noexcept;
/// In user code and in the kernel.
std::int64_t thread_cpu_ns() noexcept;
/// A caveat about `thread_cpu_ns` on this system, which is shown in reports. Empty if there is none.
#ifdef PHASETRACE_DETAIL_WINDOWS
inline constexpr std::string_view cpu_clock_note = "Windows counts CPU time in steps of about 16 ms, so a "
                                                   "phase's cpu_ns is rough unless it is far above that";
#else
inline constexpr std::string_view cpu_clock_note;
#endif
/// The processor's counter. Use it only if `counter_is_trusted()`.
std::uint64_t read_counter() noexcept;
bool counter_is_trusted() noexcept;
/// A signal may cut it short.
void sleep_for(std::int64_t ns) noexcept;

// Memory.

/// Allocates directly from the kernel. The pages are zeroed, become resident only when touched, and bypass
/// the host's allocator. Returns null when there is no memory. Signal-safe.
void* allocate_pages(std::size_t size) noexcept;
/// Also for a file's mapping. Does nothing for null.
void free_pages(void* pages, std::size_t size) noexcept;
/// Registers or unregisters pages as a root for LeakSanitizer. It does not scan such pages by default, and
/// would report the heap blocks that they point to as the host's leaks.
void show_to_leak_checker(const void* pages, std::size_t size, bool is_shown) noexcept;

/// Reads this program's peak resident memory. Used by one thread.
class peak_memory_meter {
public:
  std::int64_t bytes() noexcept;

private:
  [[maybe_unused]] bool is_inherited_ = true;
  [[maybe_unused]] std::int64_t first_reported_ = 0, own_ = 0, faults_ = -1;
};

// Threads.

/// The main thread's id equals the process id.
std::uint32_t thread_id() noexcept;
struct thread_name {
  char text[16] = {};
};
thread_name name_of_this_thread() noexcept;

struct address_range {
  std::uintptr_t start = 0, end = 0;

  bool holds(std::uintptr_t address) const noexcept { return address >= start && address < end; }
};
/// The stack that the thread was started with, or on Windows that of the running fiber. Empty if it is
/// unknown. It may call `malloc`.
address_range stack_of_this_thread() noexcept;

/// One step of a spin-wait: yields at first, and sleeps once `attempt` is large. Returns false if waiting is
/// pointless. That happens at exit on Windows, which kills the other threads wherever they are and then runs
/// the DLLs' static destructors.
bool back_off(unsigned attempt) noexcept;

/// A pointer per thread, with a function that runs when a thread other than the main one ends.
class thread_slot {
public:
  bool create(void (*at_thread_exit)(void*)) noexcept;
  /// Signal-safe, unlike the first use of a `thread_local` in a loaded module.
  void* get() const noexcept;
  /// False when there is no memory.
  bool set(void* value) const noexcept;

private:
  std::uintptr_t key_ = 0;
};

/// Whether `fence_all_threads` may work.
bool prepare_to_fence_all_threads() noexcept;
/// The heavy half of an asymmetric fence: makes each of the process's running threads execute a full fence
/// (`membarrier` on Linux). Returns false if the kernel refuses, as a sandbox may at any time.
bool fence_all_threads() noexcept;

// Keeping out of the host's way.

/// Saves `errno` and disables thread cancellation, and restores both at the end of its scope. A guard may end
/// between the host's failed call and its check of `errno`, and cancellation cannot unwind through
/// `noexcept`. On Windows it also restores the value of `GetLastError`.
class undisturbed {
public:
  undisturbed() noexcept;
  ~undisturbed();
  undisturbed(const undisturbed&) = delete;
  undisturbed& operator=(const undisturbed&) = delete;

private:
  int errno_ = errno;
  int other_state_ = 0;
};

/// Blocks this thread's signals, other than faults, until the end of its scope. So no handler sees the work
/// half done, or jumps out of it. It costs two system calls.
class signals_held {
public:
  signals_held() noexcept;
  ~signals_held();
  signals_held(const signals_held&) = delete;
  signals_held& operator=(const signals_held&) = delete;

private:
  [[maybe_unused]] std::uint64_t before_[16];
};

/// False if this thread's signal mask shows that none of the host's handlers is running on it. Signal-safe.
bool may_be_in_signal_handler() noexcept;
bool is_on_alternate_stack() noexcept;

// The process.

#ifdef PHASETRACE_DETAIL_WINDOWS
inline constexpr std::string_view path_separators = "/\\";
inline constexpr const char* home_variable = "USERPROFILE";
#else
inline constexpr std::string_view path_separators = "/";
inline constexpr const char* home_variable = "HOME";
#endif

std::uint32_t process_id() noexcept;
std::uint32_t parent_process_id() noexcept;
bool process_exists(std::uint32_t id) noexcept;
/// `pthread_atfork`. Any argument may be null. Returns false when there is no memory.
bool around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept;
/// Has `exit` call `note(status, nullptr)`, where the C library can.
void at_exit_with_status(void (*note)(int, void*)) noexcept;
/// Makes `dlclose` leave the module that holds `address` in place. It takes the loader's lock.
void pin_module_holding(const void* address) noexcept;

/// In UTF-8 on Windows. Empty if the variable is not set. Always empty in a set-uid program, whose caller
/// must not be able to choose where the program writes.
std::string_view environment_variable(const char* name) noexcept;
/// The program and its arguments, each with a zero after it, cut at `size`. Empty if they are unknown.
std::string_view read_command_line(char* into, std::size_t size) noexcept;
fixed_text<255> host_name() noexcept;
fixed_text<255> user_name() noexcept;
/// Such as 20261225T093001.123456Z.
fixed_text<31> utc_time_now() noexcept;
std::uint64_t random_bits() noexcept;

// The standard streams.

inline constexpr int standard_output = 1, standard_error = 2;

/// Signal-safe.
int write_all(int descriptor, std::string_view bytes) noexcept;
/// Like `write_all`, but a closed pipe or a file-size limit does not raise its fatal signal, and nothing is
/// written to descriptor 2 once the host uses it for something else. Signal-safe.
int write_harmlessly(int descriptor, std::string_view bytes) noexcept;
bool is_terminal(int descriptor) noexcept;
/// With glibc 2.32 and later it is signal-safe.
std::string_view describe_error(int error) noexcept;

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os

#ifdef PHASETRACE_DETAIL_WINDOWS
#include <phasetrace/platform/windows/console.hpp>
#include <phasetrace/platform/windows/process.hpp>
#include <phasetrace/platform/windows/threads.hpp>
#else
#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/platform/posix/process.hpp>
#include <phasetrace/platform/posix/threads.hpp>
#ifdef PHASETRACE_DETAIL_LINUX
#include <phasetrace/platform/linux/system.hpp>
#else
#include <phasetrace/platform/posix/portable.hpp>
#endif
#endif
