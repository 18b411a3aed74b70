// Writing to the host's standard error without putting the host at risk.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/standard_error.hpp>
#include <phasetrace/platform/posix/undisturbed.hpp>
#include <phasetrace/support/utf8.hpp>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <initializer_list>
#include <string_view>
#include <sys/ioctl.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

constexpr int standard_output = STDOUT_FILENO;
constexpr int standard_error = STDERR_FILENO;

/// Returns 0, or the error that stopped it. Signal-safe.
inline int write_all(int descriptor, std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR)
      return errno;
    bytes.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
  }
  return 0;
}

/// Takes a blocked signal, if it is pending. Signal-safe.
inline void discard_pending(int signal) noexcept {
  sigset_t raised;
  sigemptyset(&raised);
  sigaddset(&raised, signal);
#ifdef PHASETRACE_DETAIL_LINUX
  const timespec at_once{};
  sigtimedwait(&raised, nullptr, &at_once);
#else
  if (sigset_t pending; sigpending(&pending) == 0 && sigismember(&pending, signal) == 1)
    sigwait(&raised, &signal);
#endif
}

/// Like `write_all`, but a closed pipe or a file-size limit does not raise its fatal signal, and nothing is
/// written to descriptor 2 once the host uses it for something else. Signal-safe.
inline int write_harmlessly(int descriptor, std::string_view bytes) noexcept {
  if (descriptor == standard_error && !standard_error_is_intact())
    return EBADF;
  const undisturbed host;
  sigset_t fatal, before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  const int error = write_all(descriptor, bytes);
  if (error == EPIPE || error == EFBIG)
    discard_pending(error == EPIPE ? SIGPIPE : SIGXFSZ);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

/// Gathers text on the stack, so that a line reaches the descriptor in one piece. Signal-safe.
class console_writer {
public:
  explicit console_writer(int descriptor) noexcept : descriptor_{descriptor} {}
  ~console_writer() { flush(); }
  console_writer(const console_writer&) = delete;
  console_writer& operator=(const console_writer&) = delete;

  void put(std::string_view text) noexcept {
    for (const char byte : text) {
      if (size_ == sizeof buffer_)
        flush();
      buffer_[size_++] = byte;
    }
  }

  void put_escaped(std::string_view text) noexcept {
    escape_for_terminal(text, [this](std::string_view piece) { put(piece); });
  }

  /// With leading zeros up to `least_digits`, which is at most 20.
  void put_number(std::uint64_t value, std::size_t least_digits = 1) noexcept {
    char digits[20];
    std::size_t count = 0;
    for (; value != 0 || count < least_digits; value /= 10)
      digits[sizeof digits - ++count] = static_cast<char>('0' + value % 10);
    put({digits + sizeof digits - count, count});
  }

private:
  void flush() noexcept {
    write_harmlessly(descriptor_, {buffer_, size_});
    size_ = 0;
  }

  int descriptor_;
  std::size_t size_ = 0;
  char buffer_[1024];
};

/// Prints one warning line. The parts may hold users' text.
inline void warn(std::initializer_list<std::string_view> parts) noexcept {
  console_writer out{standard_error};
  out.put("phasetrace: warning: ");
  for (const std::string_view part : parts)
    out.put_escaped(part);
  out.put("\n");
}

inline bool is_terminal(int descriptor) noexcept {
  const undisturbed host;
  return isatty(descriptor) != 0;
}

struct terminal_size {
  std::size_t columns, rows;
};

/// Zeros if the descriptor is no terminal.
inline terminal_size size_of_terminal(int descriptor) noexcept {
  const undisturbed host;
  winsize size{};
  ioctl(descriptor, TIOCGWINSZ, &size);
  return {size.ws_col, size.ws_row};
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
