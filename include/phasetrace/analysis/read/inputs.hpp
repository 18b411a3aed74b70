// From the paths that a user names to the files that are read.
#pragma once

#include <phasetrace/analysis/read/own_recordings.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/result.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr std::string_view manifest_extension = ".phasetrace-run", ninja_log_name = ".ninja_log";

/// Only the command reads any but recordings. JSON may be a trace.
enum class input_kind { recording, json, manifest, ninja_log };

struct input_file {
  std::string path;
  /// False if it was found in a folder.
  bool was_named;
  input_kind kind = input_kind::recording;

  bool holds_jobs() const noexcept { return kind == input_kind::manifest || kind == input_kind::ninja_log; }
};

struct input_listing {
  std::vector<input_file> files;
  /// Folders below the named ones that could not be searched.
  std::vector<std::string> warnings;
};

inline std::optional<input_kind> kind_by_name(std::string_view name) {
  const std::string lower = lower_case(name);
  return is_recording_name(name)                ? input_kind::recording
         : ends_with(lower, ".json")            ? input_kind::json
         : ends_with(lower, manifest_extension) ? input_kind::manifest
         : ends_with(lower, ninja_log_name)     ? input_kind::ninja_log
                                                : std::optional<input_kind>{};
}

/// A file that the user names may be called anything.
inline input_kind kind_by_content(const std::string& path) {
  const std::string start = read_whole_file(path, 1);
  const input_kind named = kind_by_name(path).value_or(input_kind::recording);
  if (starts_with(start, disk::magic) || (start.empty() && named == input_kind::json))
    return input_kind::recording;
  const std::string_view text =
      std::string_view{start}.substr(std::min(start.find_first_not_of("\xEF\xBB\xBF \t\r\n"), start.size()));
  return starts_with(text, "{") || starts_with(text, "[") ? input_kind::json
         : starts_with(text, "# ninja log")               ? input_kind::ninja_log
                                                          : named;
}

/// Searches `top` and the folders below it, in order of name. It does not follow links to folders.
inline status search_folder(const std::string& top, bool of_any_kind, input_listing& found) {
  recorded_processes recorded;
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
    leave_out_own_recordings(folder, entries, recorded, found.warnings);
    std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
    for (const folder_entry& entry : entries) {
      const std::string path = folder + (ends_with(folder, "/") ? "" : "/") + entry.name;
      if (entry.is_folder)
        pending.push_back(path);
      else if (const auto kind = kind_by_name(entry.name);
               kind && (of_any_kind || kind == input_kind::recording))
        found.files.push_back({path, false, *kind});
    }
  }
  return {};
}

/// A file that is reached twice is listed once.
inline result<input_listing> find_inputs(const std::vector<std::string>& paths, bool of_any_kind = false) {
  input_listing found;
  for (const std::string& path : paths) {
    const std::size_t before = found.files.size();
    // A program that names every file of a run's folder names the manifest too.
    if (!of_any_kind && kind_by_name(path) == input_kind::manifest && paths.size() > 1)
      continue;
    if (os::facts_about(path).kind != os::file_kind::folder)
      found.files.push_back({path, true, of_any_kind ? kind_by_content(path) : input_kind::recording});
    else if (const status searched = search_folder(path, of_any_kind, found); !searched)
      return failure{searched.error()};
    if (found.files.size() == before)
      return failure{path + ": there is no recording (*" + std::string{disk::extension} + ")" +
                     (of_any_kind ? " or trace (*.json)" : "") + " in this folder"};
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
