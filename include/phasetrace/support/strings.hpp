// Conveniences that return a std::string, and so may throw. The runtime does not use them.
#pragma once

#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/settings.hpp>
#include <phasetrace/support/shell.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& character : lower)
    character = lower_case(character);
  return lower;
}

inline std::string shell_quoted(std::string_view word) {
  std::string quoted;
  quote_for_shell(word, [&quoted](std::string_view piece) { quoted += piece; });
  return quoted;
}

inline std::string with_home_expanded(std::string_view path) {
  const std::string_view home = take_home(path);
  return std::string{home}.append(path);
}

/// For small files, those under /proc included. Empty if it cannot be read.
inline std::string read_whole_file(const std::string& path, std::size_t limit) {
  const os::file source = os::file::open_to_read(path);
  std::string text;
  char block[4096];
  for (std::size_t got = sizeof block; got == sizeof block && text.size() < limit;) {
    got = source.read_at(text.size(), block, sizeof block);
    text.append(block, got);
  }
  return text;
}

/// With symbolic links followed. The path itself if that fails.
inline std::string resolved_path(const std::string& path) {
  path_text resolved;
  return os::resolve_path(path, resolved) ? std::string{resolved.view()} : path;
}

struct folder_entry {
  std::string name;
  /// False for a symbolic link to a folder.
  bool is_folder;
};

/// Returns 0 or an errno value.
inline int list_folder(const std::string& path, std::vector<folder_entry>& entries) {
  const auto add = [](void* list, std::string_view name, bool is_folder) {
    static_cast<std::vector<folder_entry>*>(list)->push_back({std::string{name}, is_folder});
  };
  return os::visit_folder(path, add, &entries);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
