// From the paths that a user names to the files that are read.
#pragma once

#include <phasetrace/analysis/read/own_recordings.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/result.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct input_file {
  std::string path;
  /// False if it was found in a folder.
  bool was_named;
  /// It is JSON, and so may be a trace. Only the command reads those.
  bool is_json = false;
};

struct input_listing {
  std::vector<input_file> files;
  /// Folders below the named ones that could not be searched.
  std::vector<std::string> warnings;
};

inline bool is_json_name(std::string_view name) { return ends_with(lower_case(name), ".json"); }

/// A file that the user names may be called anything.
inline bool holds_json(const std::string& path) {
  const std::string start = read_whole_file(path, 1);
  if (start.empty() || starts_with(start, disk::magic))
    return false;
  const std::size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return is_json_name(path) || (first != std::string::npos && (start[first] == '{' || start[first] == '['));
}

/// Searches `top` and the folders below it, in order of name. It does not follow links to folders.
inline status search_folder(const std::string& top, bool with_json, input_listing& found) {
  for (std::vector<std::string> pending{top}; !pending.empty();) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    std::vector<folder_entry> entries;
    if (const int error = list_folder(folder, entries)) {
      const std::string message = folder + ": " + std::string{os::describe_error(error)};
      if (folder == top)
        return failure{message};
      found.warnings.push_back(message);
    }
    leave_out_own_recordings(folder, entries, found.warnings);
    std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
    for (const folder_entry& entry : entries) {
      const std::string path = folder + (ends_with(folder, "/") ? "" : "/") + entry.name;
      if (entry.is_folder)
        pending.push_back(path);
      else if (is_recording_name(entry.name) || (with_json && is_json_name(entry.name)))
        found.files.push_back({path, false, is_json_name(entry.name)});
    }
  }
  return {};
}

/// A file that is reached twice is listed once.
inline result<input_listing> find_inputs(const std::vector<std::string>& paths, bool with_json = false) {
  input_listing found;
  for (const std::string& path : paths) {
    const std::size_t before = found.files.size();
    if (os::facts_about(path).kind != os::file_kind::folder)
      found.files.push_back({path, true, with_json && holds_json(path)});
    else if (const status searched = search_folder(path, with_json, found); !searched)
      return failure{searched.error()};
    if (found.files.size() == before)
      return failure{path + ": there is no recording (*" + std::string{disk::extension} + ")" +
                     (with_json ? " or trace (*.json)" : "") + " in this folder"};
  }
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  const auto is_repeat = [&seen](const input_file& file) {
    const os::file_facts facts = os::facts_about(file.path);
    return facts.kind != os::file_kind::missing && !seen.insert(facts.identity).second;
  };
  found.files.erase(std::remove_if(found.files.begin(), found.files.end(), is_repeat), found.files.end());
  return found;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
