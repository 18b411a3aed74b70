// Writing to the host's streams without putting the host at risk. system.hpp has the contracts.
#pragma once

#include <phasetrace/platform/system.hpp>

#include <csignal>
#include <sys/stat.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// The file that descriptor 2 referred to when this module loaded. A host that closes standard error may get
/// the same number for its object file, and our warnings must not be written there.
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

#ifndef PHASETRACE_DISABLE // With PHASETRACE_DISABLE, no code of ours may be emitted.
PHASETRACE_DETAIL_AT_LOAD(1, note_standard_error) {
  if (original_standard_error.is_noted)
    return;
  const undisturbed host;
  struct stat found {};
  const bool is_open = fstat(STDERR_FILENO, &found) == 0;
  original_standard_error = {true, is_open, found.st_dev, found.st_ino};
}
#endif

/// Whether it is safe to write to descriptor 2. That is also so if it is a terminal, or if the host has
/// redirected the stream but keeps the original open to restore it later, as test frameworks do.
PHASETRACE_DETAIL_PER_MODULE inline bool standard_error_is_intact() noexcept {
  constexpr int descriptors_searched = 256;
  for (int descriptor = STDERR_FILENO; descriptor < descriptors_searched; ++descriptor)
    if (!original_standard_error.is_noted || original_standard_error.is_open_as(descriptor))
      return true;
  return isatty(STDERR_FILENO) != 0;
}

inline int write_all(int descriptor, std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR)
      return errno;
    bytes.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
  }
  return 0;
}

/// Consumes the signal `number` if it is pending. It must be blocked, and be the only signal in `raised`.
inline void discard_pending(const sigset_t& raised, int number) noexcept;

PHASETRACE_DETAIL_OUT_OF_LINE inline int write_harmlessly(int descriptor, std::string_view bytes) noexcept {
  const undisturbed host;
  if (descriptor == standard_error && !standard_error_is_intact())
    return EBADF;
  sigset_t fatal, before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  const int error = write_all(descriptor, bytes);
  if (error == EPIPE || error == EFBIG) {
    sigdelset(&fatal, error == EPIPE ? SIGXFSZ : SIGPIPE);
    discard_pending(fatal, error == EPIPE ? SIGPIPE : SIGXFSZ);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

inline bool is_terminal(int descriptor) noexcept {
  const undisturbed host;
  return isatty(descriptor) != 0;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
