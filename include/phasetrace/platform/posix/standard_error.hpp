// Telling whether descriptor 2 is still standard error. A host that closes it may get the number back for its
// object file, and nothing of ours may land there.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/undisturbed.hpp>

#include <sys/stat.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

struct original_stream {
  bool is_noted, was_open;
  dev_t device;
  ino_t inode;

  bool is_open_as(int descriptor) const noexcept {
    struct stat now {};
    return was_open && fstat(descriptor, &now) == 0 && now.st_dev == device && now.st_ino == inode;
  }
};

/// Written only while its module loads.
PHASETRACE_DETAIL_PER_MODULE inline original_stream original_standard_error{};

#ifndef PHASETRACE_DISABLE // Such a file must have nothing of ours in its object code.
PHASETRACE_DETAIL_PER_MODULE __attribute__((constructor(101))) inline void note_standard_error() noexcept {
  if (original_standard_error.is_noted)
    return;
  const undisturbed host;
  struct stat found {};
  const bool is_open = fstat(STDERR_FILENO, &found) == 0;
  original_standard_error = {true, is_open, found.st_dev, found.st_ino};
}
#endif

/// Also true of a terminal, and while the host redirects the stream and keeps the original to put back, as
/// test frameworks do. Signal-safe.
PHASETRACE_DETAIL_PER_MODULE inline bool standard_error_is_intact() noexcept {
  const undisturbed host;
  constexpr int descriptors_searched = 256;
  for (int descriptor = STDERR_FILENO; descriptor < descriptors_searched; ++descriptor)
    if (!original_standard_error.is_noted || original_standard_error.is_open_as(descriptor))
      return true;
  return isatty(STDERR_FILENO) != 0;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
