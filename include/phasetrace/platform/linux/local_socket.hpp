// Asking another process of this machine one question, through a socket in the file system.
#pragma once

#include <phasetrace/platform/posix/clock.hpp>
#include <phasetrace/platform/posix/file.hpp>
#include <phasetrace/support/result.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <poll.h>
#include <string>
#include <string_view>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// Of a question and of an answer. The rest is cut.
inline constexpr std::size_t longest_packet = 4096;

/// It keeps the bounds of messages.
inline file new_packet_socket() noexcept {
  return file::holding(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
}

inline sockaddr_un socket_address(std::string_view path) noexcept {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

/// False if there is still nothing to read when the steady clock reaches `deadline_ns`.
inline bool wait_to_read(const file& source, std::int64_t deadline_ns) noexcept {
  for (pollfd wanted{source.descriptor(), POLLIN, 0};;) {
    const std::int64_t left_ms = (deadline_ns - steady_ns()) / 1'000'000;
    if (poll(&wanted, 1, left_ms < 0 ? 0 : left_ms < 1000 ? static_cast<int>(left_ms) + 1 : 1000) > 0)
      return true;
    if (steady_ns() >= deadline_ns)
      return false;
  }
}

inline bool send_packet(const file& to, std::string_view text) noexcept {
  text = text.substr(0, longest_packet);
  return send(to.descriptor(), text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
}

/// Empty if none came in time, or the other side has gone.
inline std::string receive_packet(const file& from, std::int64_t deadline_ns) {
  std::string text(longest_packet, '\0');
  const ssize_t size =
      wait_to_read(from, deadline_ns) ? recv(from.descriptor(), text.data(), text.size(), MSG_DONTWAIT) : 0;
  text.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
  return text;
}

/// It holds no descriptor between questions, so the host may fork, or close what it likes.
inline result<std::string> ask(const std::string& path, std::string_view question, int patience_seconds) {
  const std::int64_t deadline = steady_ns() + std::int64_t{patience_seconds} * 1'000'000'000;
  const file line = new_packet_socket();
  const sockaddr_un address = socket_address(path);
  const timeval longest_connect{patience_seconds, 0};
  setsockopt(line.descriptor(), SOL_SOCKET, SO_SNDTIMEO, &longest_connect, sizeof longest_connect);
  int error = line.error() != 0 ? line.error() : EINTR;
  while (error == EINTR && steady_ns() < deadline)
    error = connect(line.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0
                ? 0
                : errno;
  if (error != 0 || !send_packet(line, question))
    return failure{std::string{describe_error(error != 0 ? error : errno)}};
  std::string answer = receive_packet(line, deadline);
  if (answer.empty())
    return failure{"there was no answer"};
  return answer;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
