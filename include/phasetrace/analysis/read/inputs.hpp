// Expanding the paths that a user gives into the list of files to read.
#pragma once

#include <phasetrace/analysis/read/own_recordings.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/result.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr std::string_view manifest_extension = ".phasetrace-run", ninja_log_name = ".ninja_log";

/// The library reads only recordings. The `phasetrace` command also reads the other kinds. A `json` file may
/// or may not be a trace.
enum class input_kind { recording, json, manifest, ninja_log };

struct input_file {
  std::string path;
  /// True if the user named the file, and false if it was found by searching a folder.
  bool was_named;
  input_kind kind = input_kind::recording;
  /// If the input came through a pipe, the path of a copy of its data. Otherwise empty.
  std::string copy_path = {};

  const std::string& readable_path() const noexcept { return copy_path.empty() ? path : copy_path; }
  bool holds_jobs() const noexcept { return kind == input_kind::manifest || kind == input_kind::ninja_log; }
};

struct input_listing {
  std::vector<input_file> files;
  /// Warnings about folders that could not be searched, and about files that are left out.
  std::vector<std::string> warnings;
};

/// Clang writes *.json, lld and LDC write *.time-trace, and Bazel writes *.profile.gz. A compressed recording
/// (*.phasetrace.gz) also matches, so that the user gets a warning about it.
inline bool is_trace_name(std::string_view lower) noexcept {
  const std::string_view unpacked = lower.substr(0, lower.size() - (ends_with(lower, ".gz") ? 3 : 0));
  return ends_with(unpacked, ".json") || ends_with(unpacked, ".time-trace") ||
         ends_with(lower, ".profile.gz") || ends_with(lower, ".phasetrace.gz");
}

inline std::optional<input_kind> kind_by_name(std::string_view name) {
  const std::string lower = lower_case(name);
  return is_recording_name(name)                ? input_kind::recording
         : is_trace_name(lower)                 ? input_kind::json
         : ends_with(lower, manifest_extension) ? input_kind::manifest
         : ends_with(lower, ninja_log_name)     ? input_kind::ninja_log
                                                : std::optional<input_kind>{};
}

/// Detects the kind from the file's first bytes, because a file that the user names may have any extension.
inline input_kind kind_by_content(const std::string& path) {
  const std::string start = read_whole_file(path, 1);
  const input_kind named = kind_by_name(path).value_or(input_kind::recording);
  if (starts_with(start, disk::magic) || (start.empty() && named == input_kind::json))
    return input_kind::recording;
  const std::string_view text =
      std::string_view{start}.substr(std::min(start.find_first_not_of("\xEF\xBB\xBF \t\r\n"), start.size()));
  constexpr std::string_view gzip = "\x1F\x8B";
  return starts_with(text, "{") || starts_with(text, "[") || starts_with(text, gzip) ? input_kind::json
         : starts_with(text, "# ninja log")                                          ? input_kind::ninja_log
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

/// A cheap test that looks only at names. A recording's original name ends in ten random characters and the
/// extension. Returns false if every recording has such an ending, and no two endings are the same.
inline bool may_hold_copies(const input_listing& found) {
  std::set<std::string_view> ends;
  return std::any_of(found.files.begin(), found.files.end(), [&ends](const input_file& file) {
    const std::string_view end = std::string_view{file.path}.substr(file.path.rfind('-') + 1);
    return file.kind == input_kind::recording &&
           (end.size() != 10 + disk::extension.size() || !ends.insert(end).second);
  });
}

/// Keeps only one file from each set of copies of a recording. If the copies were made while the process was
/// still running, keeps the latest copy.
inline void leave_out_copies(input_listing& found) {
  struct candidate {
    const input_file* file;
    std::tuple<std::uint64_t, std::uint64_t, std::uint64_t> progress;
  };
  // Keyed by the constant part of the file header, which includes the pid and the start time.
  std::map<std::string, candidate> kept;
  std::map<const input_file*, std::string> copies;
  for (const input_file& file : found.files) {
    if (file.kind != input_kind::recording)
      continue;
    const os::file_facts facts = os::facts_about(file.path);
    disk::file_header header{};
    if (facts.kind != os::file_kind::regular ||
        os::file::open_to_read(file.path).read_at(0, &header, sizeof header) != sizeof header ||
        header.check != header.expected_check())
      continue;
    candidate next{&file, {header.finished_at, facts.size, header.seen_alive_ns}};
    const std::string key(reinterpret_cast<const char*>(&header), offsetof(disk::file_header, check));
    if (const auto [known, is_new] = kept.try_emplace(key, next); !is_new) {
      if (next.progress > known->second.progress)
        std::swap(next, known->second);
      copies[next.file] = key;
    }
  }
  if (copies.empty())
    return;
  const auto& [example, key] = *copies.begin();
  found.warnings.push_back(
      example->path + " is a copy of " + kept.at(key).file->path + ", and is left out" +
      (copies.size() > 1 ? "; there are " + std::to_string(copies.size()) + " such copies" : ""));
  std::vector<input_file> rest;
  std::copy_if(found.files.begin(), found.files.end(), std::back_inserter(rest),
               [&copies](const input_file& file) { return copies.count(&file) == 0; });
  found.files = std::move(rest);
}

/// A file that is reached twice is listed once.
inline result<input_listing> find_inputs(const std::vector<std::string>& paths, bool of_any_kind = false) {
  input_listing found;
  for (const std::string& path : paths) {
    const std::size_t before = found.files.size();
    // Skip the manifest: a program that passes every file in a run's folder passes the manifest too.
    if (!of_any_kind && kind_by_name(path) == input_kind::manifest && paths.size() > 1)
      continue;
    if (os::facts_about(path).kind != os::file_kind::folder)
      found.files.push_back({path, true, of_any_kind ? kind_by_content(path) : input_kind::recording});
    else if (const status searched = search_folder(path, of_any_kind, found); !searched)
      return failure{searched.error()};
    if (found.files.size() == before)
      return failure{path + ": there is no recording (*" + std::string{disk::extension} + ")" +
                     (of_any_kind ? " or trace (*.json, *.time-trace)" : "") + " in this folder"};
  }
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  const auto is_repeat = [&seen](const input_file& file) {
    const os::file_facts facts = os::facts_about(file.path);
    return facts.kind != os::file_kind::missing && !seen.insert(facts.identity).second;
  };
  found.files.erase(std::remove_if(found.files.begin(), found.files.end(), is_repeat), found.files.end());
  if (may_hold_copies(found))
    leave_out_copies(found);
  return found;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
