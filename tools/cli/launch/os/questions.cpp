#include "questions.hpp"

#include <phasetrace/platform/launcher.hpp>

#include <system_error>

namespace phasetrace::cli {

namespace os = detail::os;

bool question::answer(const std::string& reply) const { return os::send_packet(line, reply); }

question_socket::question_socket(const std::string& path) : socket_{os::new_packet_socket()} {
  os::remove_file(path);
  const sockaddr_un address = os::socket_address(path);
  if (bind(socket_.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket_.descriptor(), SOMAXCONN) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot listen on " + path};
}

std::optional<question> question_socket::next(std::chrono::nanoseconds patience) const {
  if (!os::wait_to_read(socket_, os::steady_ns() + patience.count()))
    return std::nullopt;
  question asked;
  asked.line = os::file::holding(accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(asked.line.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    return std::nullopt;
  asked.process = peer.pid;
  // It follows the connection at once, unless the process was stopped in between.
  os::packet text;
  os::receive_packet(asked.line, os::steady_ns() + 5'000'000'000, text);
  asked.text = text.view();
  return asked.text.empty() ? std::nullopt : std::optional{std::move(asked)};
}

} // namespace phasetrace::cli
