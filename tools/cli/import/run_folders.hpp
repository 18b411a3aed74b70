// Telling repeated runs apart among traces, which hold no run id.
#pragma once

#include <phasetrace/analysis/read/inputs.hpp>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

inline std::string without_digits(std::string_view text) {
  std::string rest;
  for (const char each : text)
    rest.append(detail::is_digit(each) ? 0 : 1, each);
  return rest;
}

/// The folder of each trace's run, with the final slash; or nothing, if they are all one run.
///
/// Folders side by side are runs if their names differ only in digits, as `run-1` and `run-2` do, and two of
/// them hold a trace at the same path. Every trace must be in one: a build may have `test1` and `test2` too.
inline std::map<std::string, std::string> find_run_folders(const std::vector<std::string>& traces) {
  struct siblings {
    std::set<std::string_view> paths_below;
    bool share_a_path = false;
  };
  std::map<std::string, siblings> groups;
  const auto for_each_folder = [&groups](std::string_view path, auto visit) {
    for (std::size_t start = 0, end = 0; (end = path.find('/', start)) != std::string_view::npos;
         start = end + 1) {
      const std::string stem = without_digits(path.substr(start, end - start));
      if (stem.size() != end - start)
        visit(groups[std::string{path.substr(0, start)} + stem], end + 1);
    }
  };
  for (const std::string_view path : traces)
    for_each_folder(path, [path](siblings& group, std::size_t size) {
      group.share_a_path |= !group.paths_below.insert(path.substr(size)).second;
    });
  std::map<std::string, std::string> folders;
  for (const std::string& path : traces)
    for_each_folder(path, [&](const siblings& group, std::size_t size) {
      if (group.share_a_path)
        folders.try_emplace(path, path.substr(0, size));
    });
  return folders.size() == traces.size() ? folders : std::map<std::string, std::string>{};
}

} // namespace phasetrace::cli
