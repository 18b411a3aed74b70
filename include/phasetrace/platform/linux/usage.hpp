// What this thread and its process have used so far.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/undisturbed.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

#ifdef PHASETRACE_DETAIL_LINUX

/// Reads the most resident memory that this program has had. Used by one thread, and allocates nothing.
///
/// `getrusage` is quick, but its peak survives `exec`: a compiler that a large build tool started reports the
/// tool's peak until it passes it. Until then the true figure is read from /proc, whenever there have been
/// page faults.
class peak_memory_meter {
public:
  std::int64_t bytes() noexcept {
    rusage used{};
    // The peak is the process's either way. Asking for the process's faults walks all of its threads.
    getrusage(is_inherited_ ? RUSAGE_SELF : RUSAGE_THREAD, &used);
    const std::int64_t reported = std::int64_t{used.ru_maxrss} * 1024;
    const std::int64_t faults = used.ru_minflt + used.ru_majflt;
    if (is_inherited_ && faults != faults_) {
      faults_ = faults;
      own_ = read_own_peak();
      first_reported_ = first_reported_ != 0 ? first_reported_ : reported;
      is_inherited_ = own_ != 0 && own_ < reported && reported == first_reported_;
    }
    return is_inherited_ ? own_ : reported;
  }

private:
  /// 0 if it cannot be read.
  static std::int64_t read_own_peak() noexcept {
    const undisturbed host;
    const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (file < 0)
      return 0;
    char text[4096];
    const ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';
    const char* line = std::strstr(text, "\nVmHWM:");
    return line != nullptr ? std::strtoll(std::strchr(line, ':') + 1, nullptr, 10) * 1024 : 0;
  }

  bool is_inherited_ = true;
  std::int64_t first_reported_ = 0, own_ = 0, faults_ = -1;
};

#else

/// The system's figure as it is, so it may be that of the program which started this one.
class peak_memory_meter {
public:
  std::int64_t bytes() noexcept {
    rusage used{};
    getrusage(RUSAGE_SELF, &used);
    return std::int64_t{used.ru_maxrss} * unit;
  }

private:
#ifdef __APPLE__
  static constexpr std::int64_t unit = 1;
#else
  static constexpr std::int64_t unit = 1024;
#endif
};

#endif

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
