// Facts about this process and its machine, as POSIX has them. system.hpp has the contracts.
#pragma once

#include <phasetrace/platform/system.hpp>

#include <csignal>
#include <ctime>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// For small files, those under /proc included. Empty if it cannot be read.
PHASETRACE_DETAIL_COLD inline std::string_view read_small_file(const char* path, char* into,
                                                               std::size_t size) noexcept {
  const undisturbed host;
  const int source = open(path, O_RDONLY | O_CLOEXEC);
  std::size_t done = 0;
  while (source >= 0 && done < size) {
    const ssize_t got = read(source, into + done, size - done);
    if (got == 0 || (got < 0 && errno != EINTR))
      break;
    done += got > 0 ? static_cast<std::size_t>(got) : 0;
  }
  if (source >= 0)
    close(source);
  return {into, done};
}

inline std::uint32_t process_id() noexcept { return static_cast<std::uint32_t>(getpid()); }
inline std::uint32_t parent_process_id() noexcept { return static_cast<std::uint32_t>(getppid()); }

inline bool process_exists(std::uint32_t id) noexcept {
  return id > 0 && id <= INT32_MAX && (kill(static_cast<pid_t>(id), 0) == 0 || errno == EPERM);
}

inline bool around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept {
  return pthread_atfork(before, in_parent, in_child) == 0;
}

inline fixed_text<255> host_name() noexcept {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return {name};
}

/// Reads /etc/passwd, and falls back to the environment. `getpwuid` could load NSS modules and wait for a
/// network.
inline fixed_text<255> user_name() noexcept {
  constexpr std::size_t most = std::size_t{1} << 20U;
  const short_text id = decimal(geteuid()), mark{":x:", id, ":"};
  char* pages = static_cast<char*>(allocate_pages(most));
  std::string_view users = pages != nullptr ? read_small_file("/etc/passwd", pages, most) : "";
  const std::size_t end = users.find(mark.view());
  users = end != std::string_view::npos ? users.substr(0, end) : environment_variable("USER");
  const fixed_text<255> name{users.substr(users.rfind('\n') + 1)};
  free_pages(pages, most);
  return name.empty() ? fixed_text<255>{"uid ", id} : name;
}

inline fixed_text<31> utc_time_now() noexcept {
  const std::int64_t microseconds = wall_ns() / 1000;
  const time_t seconds = microseconds / 1'000'000;
  tm parts{};
  char text[24] = {};
  if (gmtime_r(&seconds, &parts) != nullptr)
    std::strftime(text, sizeof text, "%Y%m%dT%H%M%S.", &parts);
  return {text, decimal(static_cast<std::uint64_t>(microseconds % 1'000'000), 6), "Z"};
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
