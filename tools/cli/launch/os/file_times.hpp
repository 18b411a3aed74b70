// When a file was created, and last written.
#pragma once

#include <cstdint>
#include <fcntl.h>
#include <string>
#include <sys/stat.h>

namespace phasetrace::cli {

/// In nanoseconds since the Unix epoch; 0 if the file system does not say.
struct file_times {
  std::int64_t created_ns = 0, written_ns = 0;
};

inline file_times times_of_file(const std::string& path) {
  struct statx found {};
  statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME | STATX_MTIME, &found);
  const auto in_ns = [](statx_timestamp time) -> std::int64_t {
    return time.tv_sec > 0 && time.tv_sec < 3'000'000'000 ? time.tv_sec * 1'000'000'000 + time.tv_nsec : 0;
  };
  return {in_ns(found.stx_btime), in_ns(found.stx_mtime)};
}

} // namespace phasetrace::cli
