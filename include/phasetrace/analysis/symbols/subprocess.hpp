// Running a tool without a shell, and waiting for it to exit.
#pragma once

#include <phasetrace/platform/programs.hpp>
#include <phasetrace/support/result.hpp>
#include <phasetrace/support/strings.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns the program's path, or "" if it is not found. PATH is searched only for a name without a slash.
inline std::string find_program(const std::string& name) {

  if (name.find('/') != std::string::npos)
    return os::is_program(name) ? name : "";
  for (std::string_view folders = os::environment_variable("PATH"); !folders.empty();) {
    const std::string_view folder = take_item(folders, ':');
    if (std::string path = std::string{folder} + '/' + name; !folder.empty() && os::is_program(path))
      return path;
  }
  return {};
}

struct tool_outcome {
  bool succeeded = false;
  std::string output, errors;
};

/// `command[0]` must be a path. The tool's standard streams are in-memory files, so neither process can block
/// the other.
inline result<tool_outcome> run_tool(std::vector<std::string> command, std::string_view input,
                                     int patience_seconds) {
  const os::file streams[] = {os::file::in_memory(), os::file::in_memory(), os::file::in_memory()};
  int error = streams[0].write_at(0, input.data(), input.size());
  for (const os::file& stream : streams)
    error = stream.error() != 0 ? stream.error() : error;
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command)
    words.push_back(word.data());
  words.push_back(nullptr);
  const os::program_end ended =
      error != 0 ? os::program_end{error, false, false}
                 : os::run_program(words.data(), streams, std::int64_t{patience_seconds} * 1'000'000'000);
  if (ended.error != 0)
    return failure{"cannot run " + command[0] + ": " + std::string{os::describe_error(ended.error)}};
  if (ended.was_stopped)
    return failure{command[0] + " was stopped after " + std::to_string(patience_seconds) + " s"};
  const auto contents = [](const os::file& stream) {
    std::string text(stream.facts().size, '\0');
    text.resize(stream.read_at(0, text.data(), text.size()));
    return text;
  };
  return tool_outcome{ended.succeeded, contents(streams[1]), contents(streams[2])};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
