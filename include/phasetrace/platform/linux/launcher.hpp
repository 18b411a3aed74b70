// launcher.hpp on Linux.
#pragma once

#include <phasetrace/platform/launcher.hpp>
#include <phasetrace/platform/linux/loader.hpp>

#include <dlfcn.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

// A weak reference, as `look_up_symbol` is.
static char* last_loader_error() noexcept __attribute__((weakref("dlerror")));

/// A static program may have `dlopen`, but a library that it loads gets a separate C library and a separate
/// bus.
inline bool is_linked_dynamically() noexcept {
  constexpr int yes = 1, no = 2;
  const auto look_at_program = [](dl_phdr_info* program, std::size_t, void*) {
    for (const elf_segment& each : elf_module::from(program))
      if (each.type == elf_segment::interpreter_type)
        return yes;
    return no;
  };
  return dl_iterate_phdr(look_at_program, nullptr) == yes;
}

inline found_symbol symbol_in(path_view library, const char* name, if_not_loaded otherwise) noexcept {
  if (look_up_symbol == nullptr || last_loader_error == nullptr || !is_linked_dynamically())
    return {nullptr, "this program cannot load libraries; link it dynamically, and with -ldl"};
  void* loaded = open_module(library.text, RTLD_NOW | (otherwise == if_not_loaded::fail ? RTLD_NOLOAD : 0));
  if (void* found = loaded != nullptr ? look_up_symbol(loaded, name) : nullptr)
    return {found, nullptr};
  const char* reason = last_loader_error();
  return {nullptr, reason != nullptr ? reason : "the library is not loaded"};
}

/// A socket that preserves message boundaries.
inline file new_packet_socket() noexcept {
  return file::holding(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
}

inline sockaddr_un socket_address(std::string_view path) noexcept {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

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

inline void receive_packet(const file& from, std::int64_t deadline_ns, packet& text) noexcept {
  const ssize_t size = wait_to_read(from, deadline_ns)
                           ? recv(from.descriptor(), text.data(), longest_packet, MSG_DONTWAIT)
                           : 0;
  text.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
}

inline int ask(std::string_view path, packet& text, int patience_seconds) noexcept {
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
  if (error != 0 || !send_packet(line, text))
    return error != 0 ? error : errno;
  receive_packet(line, deadline, text);
  return 0;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
