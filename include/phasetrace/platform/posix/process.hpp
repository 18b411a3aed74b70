// Facts about this process and its machine.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/clock.hpp>
#include <phasetrace/platform/posix/file.hpp>
#include <phasetrace/platform/posix/threads.hpp>
#include <phasetrace/support/hash.hpp>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>
#include <unistd.h>
#include <vector>

#ifdef PHASETRACE_DETAIL_LINUX
#include <sys/random.h>
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline std::uint32_t parent_process_id() noexcept { return static_cast<std::uint32_t>(getppid()); }

inline bool process_exists(std::uint32_t id) noexcept {
  return id > 0 && id <= INT32_MAX && (kill(static_cast<pid_t>(id), 0) == 0 || errno == EPERM);
}

/// Has `exit` call `note(status, nullptr)`, where the C library can.
inline void at_exit_with_status([[maybe_unused]] void (*note)(int, void*)) noexcept {
#if defined(PHASETRACE_DETAIL_LINUX) && defined(__GLIBC__)
  on_exit(note, nullptr);
#endif
}

inline std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

#ifdef PHASETRACE_DETAIL_LINUX

/// Empty if it is unknown.
inline std::string own_executable() {
  char path[4096];
  const ssize_t size = readlink("/proc/self/exe", path, sizeof path);
  return {path, size > 0 ? static_cast<std::size_t>(size) : 0};
}

/// The program and its arguments, up to about `limit` bytes.
inline std::vector<std::string> command_line(std::size_t limit, const std::string& process = "self") {
  const std::string joined = read_whole_file("/proc/" + process + "/cmdline", limit);
  std::vector<std::string> words;
  for (std::size_t at = 0; at < joined.size(); at += words.back().size() + 1)
    words.emplace_back(joined.c_str() + at);
  return words;
}

inline const char* trusted_variable(const char* name) noexcept { return secure_getenv(name); }

inline bool draw_random(std::uint64_t& bits) noexcept {
  return getrandom(&bits, sizeof bits, GRND_NONBLOCK) == sizeof bits;
}

#else

// POSIX gives a library no way to find these two.
inline std::string own_executable() { return {}; }
inline std::vector<std::string> command_line(std::size_t /*limit*/) { return {}; }

inline const char* trusted_variable(const char* name) noexcept {
  return getuid() == geteuid() && getgid() == getegid() ? std::getenv(name) : nullptr;
}

inline bool draw_random(std::uint64_t& bits) noexcept {
  return file::open_to_read("/dev/urandom").read_at(0, &bits, sizeof bits) == sizeof bits;
}

#endif

/// Empty if it is not set, and always in a set-uid program, whose caller must not choose where it writes.
inline std::string_view environment_variable(const char* name) noexcept {
  const char* value = trusted_variable(name);
  return value != nullptr ? value : "";
}

/// From /etc/passwd, and else the environment. Asking the name service could load modules and wait on a
/// network.
inline std::string user_name() {
  const std::string id = std::to_string(geteuid());
  const std::string users = '\n' + read_whole_file("/etc/passwd", std::size_t{1} << 20U);
  if (const std::size_t end = users.find(":x:" + id + ':'); end != std::string::npos) {
    const std::size_t start = users.rfind('\n', end) + 1;
    return users.substr(start, end - start);
  }
  const std::string_view named = environment_variable("USER");
  return named.empty() ? "uid " + id : std::string{named};
}

/// Such as 20261225T093001.123456Z.
inline std::string utc_time_now() {
  const std::int64_t microseconds = wall_ns() / 1000;
  const time_t seconds = microseconds / 1'000'000;
  tm parts{};
  char text[32] = {};
  std::strftime(text, sizeof text, "%Y%m%dT%H%M%S.", gmtime_r(&seconds, &parts));
  return text + std::to_string(1'000'000 + microseconds % 1'000'000).substr(1) + 'Z';
}

inline std::uint64_t random_bits() noexcept {
  std::uint64_t bits = 0;
  if (!draw_random(bits))
    bits = hash_pair(static_cast<std::uint64_t>(wall_ns()), thread_id());
  return bits;
}

/// Up to 16 hexadecimal digits that no other process is likely to draw.
inline std::string random_id(std::size_t digits) {
  std::uint64_t bits = random_bits();
  std::string id;
  for (; id.size() < digits; bits >>= 4U)
    id += "0123456789abcdef"[bits & 0xFU];
  return id;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
