// programs.hpp on POSIX.
#pragma once

#include <phasetrace/platform/programs.hpp>

#include <csignal>
#include <regex.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef PHASETRACE_DETAIL_LINUX
extern "C" char** environ; // NOLINT(readability-redundant-declaration): POSIX puts it in no header.
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline bool is_program(path_view path) noexcept {
  return facts_about(path).kind == file_kind::regular && access(path.text, X_OK) == 0;
}

inline program_end run_program(char* const* words, const file (&streams)[3],
                               std::int64_t patience_ns) noexcept {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream)
    posix_spawn_file_actions_adddup2(&actions, streams[stream].descriptor(), stream);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    return {error, false, false};

  const std::int64_t deadline = steady_ns() + patience_ns;
  int state = 0;
  // If the host ignores SIGCHLD the status is lost, and the wait fails once the child has ended.
  while (waitpid(child, &state, WNOHANG) == 0) {
    if (steady_ns() > deadline) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      return {0, true, false};
    }
    sleep_for(2'000'000);
  }
  return {0, false, state == 0};
}

inline terminal_size size_of_terminal(int descriptor) noexcept {
  const undisturbed host;
  winsize size{};
  ioctl(descriptor, TIOCGWINSZ, &size);
  return {size.ws_col, size.ws_row};
}

struct regular_expression {
  regex_t compiled;
};

inline regular_expression* compile_expression(const char* text, fixed_text<127>& reason) noexcept {
  auto* made = static_cast<regular_expression*>(allocate(sizeof(regular_expression)));
  const int error = made != nullptr ? regcomp(&made->compiled, text, REG_EXTENDED | REG_NOSUB) : REG_ESPACE;
  if (error == 0)
    return made;
  regerror(error, made != nullptr ? &made->compiled : nullptr, reason.data(), fixed_text<127>::capacity);
  reason.resize(std::string_view{reason.data()}.size());
  deallocate(made);
  return nullptr;
}

inline bool is_found_in(const regular_expression& expression, const char* text) {
  return regexec(&expression.compiled, text, 0, nullptr, 0) == 0;
}

inline void free_expression(regular_expression* expression) noexcept {
  regfree(&expression->compiled);
  deallocate(expression);
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
