#include "line_filter.hpp"

#include <csignal>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace phasetrace::cli {

line_filter::line_filter(std::vector<std::string> command) {
  int ends[2] = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return;
  socket_ = detail::os::file::holding(ends[0]);
  const detail::os::file other_end = detail::os::file::holding(ends[1]);
  const timeval patience{2, 0};
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  std::vector<char*> words(command.size() + 1);
  for (std::size_t at = 0; at < command.size(); ++at)
    words[at] = command[at].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addclose(&actions, STDERR_FILENO);
  if (posix_spawnp(&child_, words[0], &actions, nullptr, words.data(), environ) != 0)
    child_ = 0;
  posix_spawn_file_actions_destroy(&actions);
  if (const rlimit memory{rlim_t{1} << 28U, rlim_t{1} << 28U}; child_ != 0)
    prlimit(child_, RLIMIT_AS, &memory, nullptr);
}

std::optional<std::string> line_filter::answer(const std::string& line) {
  constexpr std::size_t longest = std::size_t{1} << 24U;
  std::string text = line + '\n';
  if (child_ != 0 && send(socket_.descriptor(), text.data(), text.size(), MSG_NOSIGNAL) ==
                         static_cast<ssize_t>(text.size())) {
    text.clear();
    char block[4096];
    for (ssize_t got = 0;
         text.size() < longest && (got = recv(socket_.descriptor(), block, sizeof block, 0)) > 0;)
      if (text.append(block, static_cast<std::size_t>(got)).back() == '\n')
        return text.substr(0, text.size() - 1);
  }
  stop();
  return std::nullopt;
}

void line_filter::stop() {
  // `run` collects every child that ends, and the id may then be another process's.
  if (child_ != 0 && waitpid(child_, nullptr, WNOHANG) == 0) {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }
  child_ = 0;
}

} // namespace phasetrace::cli
