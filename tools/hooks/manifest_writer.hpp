// Appending to a manifest. Every function here may run in a signal handler, or between vfork and exec.
//
// The functions make system calls directly, because the C library's wrappers are cancellation points, and
// other preloaded libraries replace them.
#pragma once

#include "hooks/manifest.hpp"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace phasetrace::hooks {

class kept_errno {
public:
  kept_errno() noexcept = default;
  kept_errno(const kept_errno&) = delete;
  kept_errno& operator=(const kept_errno&) = delete;
  ~kept_errno() { errno = saved_; }

private:
  int saved_ = errno;
};

/// The start of a file, with a zero byte after it. Returns its size.
template <std::size_t Size>
std::size_t read_start(const char* path, char (&into)[Size]) noexcept {
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  std::size_t size = 0;
  for (long got = 0; file >= 0 && (got = syscall(SYS_pread64, file, into + size, Size - 1 - size, size)) > 0;)
    size += static_cast<std::size_t>(got);
  if (file >= 0)
    syscall(SYS_close, file);
  into[size] = '\0';
  return size;
}

/// The number that follows `label` in a file of /proc, or -1. The buffer is small, because the stack may be
/// small.
inline std::int64_t number_after(const char* label, const char* path) noexcept {
  constexpr long block = 1536, overlap = 64;
  char text[block + 1];
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  std::int64_t number = -1;
  for (long at = 0, got = block; file >= 0 && number < 0 && got == block; at += block - overlap) {
    got = syscall(SYS_pread64, file, text, block, at);
    text[got > 0 ? got : 0] = '\0';
    const char* next = std::strstr(text, label);
    if (next == nullptr || std::strchr(next += std::strlen(label), '\n') == nullptr)
      continue;
    for (number = 0; *next != '\n'; ++next)
      number = *next >= '0' && *next <= '9' ? number * 10 + (*next - '0') : number;
  }
  if (file >= 0)
    syscall(SYS_close, file);
  return number;
}

/// Reads the peak from a process's `status` file. Unlike getrusage's peak, it is reset by `exec`.
inline std::int64_t peak_rss_bytes_in(const char* status_path) noexcept {
  return number_after("\nVmHWM:", status_path) * 1024;
}

inline std::uint32_t count_memory_kills() noexcept {
  return static_cast<std::uint32_t>(
      detail::larger<std::int64_t>(number_after("\noom_kill ", "/proc/vmstat"), 0));
}

inline std::int64_t cpu_ns_in(const rusage& used) noexcept {
  return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * std::int64_t{1'000'000'000} +
         (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * std::int64_t{1000};
}

inline manifest_record new_record(record_kind kind, pid_t pid, pid_t owner) noexcept {
  timespec now{};
  // A direct system call, because faketime replaces the C library's function.
  syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
  manifest_record made;
  made.kind = kind;
  made.pid = static_cast<std::uint32_t>(pid);
  made.owner = static_cast<std::uint32_t>(owner);
  made.at_ns = now.tv_sec * std::int64_t{1'000'000'000} + now.tv_nsec;
  return made;
}

/// `status` is as `wait4` gives it, for a child that has ended. `used` may be null.
inline manifest_record collected_record(pid_t child, pid_t owner, int status, const rusage* used) noexcept {
  manifest_record made = new_record(record_kind::collected, child, owner);
  made.status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
  made.memory_kills = made.status == -SIGKILL ? count_memory_kills() : 0;
  if (used != nullptr) {
    made.cpu_ns = cpu_ns_in(*used);
    made.peak_rss_bytes = used->ru_maxrss * std::int64_t{1024};
  }
  return made;
}

/// Returns 0 or an errno value. No descriptor stays open, since the host may close or count them.
inline int append_bytes(const char* path, const void* bytes, std::size_t size) noexcept {
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0)
    return errno;
  // A write that starts past the limit on file sizes raises SIGXFSZ. The margin allows for other processes
  // that append meanwhile.
  constexpr rlim_t margin = 16 * manifest_record::longest_text;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const bool fits = limit.rlim_cur == RLIM_INFINITY ||
                    static_cast<rlim_t>(syscall(SYS_lseek, file, 0L, SEEK_END)) + margin < limit.rlim_cur;
  const long written = fits ? syscall(SYS_write, file, bytes, size) : 0;
  const int error = !fits                                      ? EFBIG
                    : written < 0                              ? errno
                    : static_cast<std::size_t>(written) < size ? ENOSPC
                                                               : 0;
  syscall(SYS_close, file);
  return error;
}

/// `words` is a null-terminated array, or null. Words that do not fit are left out. Returns 0 or an errno
/// value, and leaves `errno` unchanged.
inline int append(const char* path, manifest_record record, const char* const* words = nullptr) noexcept {
  const kept_errno kept;
  std::size_t count = 0, size = sizeof record;
  for (; words != nullptr && words[count] != nullptr; ++count) {
    const std::size_t longer = size + std::strlen(words[count]) + 1;
    if (longer > sizeof record + manifest_record::longest_text)
      break;
    size = longer;
  }
  char small[1024];
  void* const room = size <= sizeof small
                         ? small
                         : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED)
    return errno;
  char* const bytes = static_cast<char*>(room);
  char* end = bytes + sizeof record;
  for (std::size_t at = 0; at < count; ++at)
    end = stpcpy(end, words[at]) + 1;
  record.text_size = static_cast<std::uint32_t>(size - sizeof record);
  std::memcpy(bytes, &record, sizeof record);
  record.check = manifest_record::check_of({bytes, size});
  std::memcpy(bytes, &record, sizeof record);
  const int error = append_bytes(path, bytes, size);
  if (room != small)
    munmap(room, size);
  return error;
}

} // namespace phasetrace::hooks
