// Running a tool to its end, with no shell between.
#pragma once

#include <phasetrace/platform/posix/clock.hpp>
#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/platform/posix/file.hpp>
#include <phasetrace/platform/posix/process.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/result.hpp>

#include <csignal>
#include <cstdint>
#include <optional>
#include <spawn.h>
#include <string>
#include <string_view>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

#ifndef PHASETRACE_DETAIL_LINUX
extern "C" char** environ; // NOLINT(readability-redundant-declaration): POSIX puts it in no header.
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// Empty if it is not on PATH. A name with a slash is a path already.
inline std::string find_program(const std::string& name) {
  const auto is_program = [](const std::string& path) {
    return facts_about(path).kind == file_kind::regular && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos)
    return is_program(name) ? name : "";
  for (std::string_view folders = environment_variable("PATH"); !folders.empty();) {
    const std::string_view folder = take_item(folders, ':');
    if (std::string path = std::string{folder} + '/' + name; !folder.empty() && is_program(path))
      return path;
  }
  return {};
}

struct tool_outcome {
  bool succeeded = false;
  std::string output, errors;
};

/// Returns its wait status. Nothing if it had to be killed.
inline std::optional<int> wait_for_child(pid_t child, std::int64_t patience_ns) noexcept {
  const std::int64_t deadline = steady_ns() + patience_ns;
  int state = 0;
  // If the host ignores SIGCHLD the status is lost, and the wait fails once the child has ended.
  while (waitpid(child, &state, WNOHANG) == 0) {
    if (steady_ns() > deadline) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      return std::nullopt;
    }
    sleep_for(2'000'000);
  }
  return state;
}

/// `command` starts with a path. Its streams are files in memory, so neither side can block the other.
inline result<tool_outcome> run_tool(std::vector<std::string> command, std::string_view input,
                                     int patience_seconds) {
  const file streams[] = {file::in_memory(), file::in_memory(), file::in_memory()};
  int error = streams[0].write_at(0, input.data(), input.size());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < 3; ++number) {
    error = streams[number].error() != 0 ? streams[number].error() : error;
    posix_spawn_file_actions_adddup2(&actions, streams[number].descriptor(), number);
  }
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command)
    words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  error = error != 0 ? error : posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    return failure{"cannot run " + command[0] + ": " + std::string{describe_error(error)}};
  const std::optional<int> state = wait_for_child(child, std::int64_t{patience_seconds} * 1'000'000'000);
  if (!state)
    return failure{command[0] + " was stopped after " + std::to_string(patience_seconds) + " s"};
  const auto contents = [](const file& stream) {
    std::string text(stream.facts().size, '\0');
    text.resize(stream.read_at(0, text.data(), text.size()));
    return text;
  };
  return tool_outcome{*state == 0, contents(streams[1]), contents(streams[2])};
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
