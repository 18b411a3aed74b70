// The real paths and the sizes of the files that a compiler reads.
#pragma once

#include <phasetrace/support/strings.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <sys/stat.h>
#include <unordered_map>

namespace phasetrace::hooks {

struct source_file {
  std::string path;
  std::int64_t bytes = 0;
};

/// Used by one thread at a time. It may change `errno`.
class source_files {
public:
  /// A name that is not a file, such as `<built-in>`, is kept as it is. The result lives as long as this
  /// object.
  const source_file& find(std::string_view name) {
    const auto [place, is_new] = files_.try_emplace(std::string{name});
    if (is_new)
      place->second = look_up(place->first);
    return place->second;
  }

private:
  /// Resolving a path takes a system call for each component, so each folder is resolved only once.
  source_file look_up(const std::string& name) {
    struct stat facts {};
    if (lstat(name.c_str(), &facts) != 0)
      return {name};
    if (S_ISLNK(facts.st_mode))
      return {detail::resolved_path(name), stat(name.c_str(), &facts) == 0 ? facts.st_size : 0};
    const std::size_t file = name.rfind('/') + 1;
    const auto [folder, is_new] = folders_.try_emplace(name.substr(0, file));
    if (is_new)
      folder->second = detail::resolved_path(folder->first + '.');
    return {folder->second + (folder->second == "/" ? "" : "/") + name.substr(file), facts.st_size};
  }

  std::unordered_map<std::string, source_file> files_;
  std::unordered_map<std::string, std::string> folders_;
};

} // namespace phasetrace::hooks
