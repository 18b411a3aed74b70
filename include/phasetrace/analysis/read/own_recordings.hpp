// Counting a process only once when two sessions recorded it: the program's own session and the launcher's.
#pragma once

#include <phasetrace/format/layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline bool is_recording_name(std::string_view name) { return ends_with(lower_case(name), disk::extension); }

inline bool is_own_recording_name(std::string_view name) {
  return ends_with(lower_case(name), disk::own_extension);
}

/// Returns the PID part of a file name of the form NAME-PID-RANDOM.
inline std::string process_in_name(std::string_view name) {
  name = name.substr(0, name.rfind('-'));
  return std::string{name.substr(name.rfind('-') + 1)};
}

/// The pid and the folder of each recording that the launcher's session wrote.
using recorded_processes = std::set<std::pair<std::string, std::string>>;

/// Removes each *.own.phasetrace file from a folder's `entries` if the launcher's recording of the same pid
/// is in this folder or in a folder above it. Adds a warning if it removes any. Call it for a parent folder
/// before its subfolders.
inline void leave_out_own_recordings(const std::string& folder, std::vector<folder_entry>& entries,
                                     recorded_processes& recorded, std::vector<std::string>& warnings) {
  const std::string inside = folder + (ends_with(folder, "/") ? "" : "/");
  for (const folder_entry& entry : entries)
    if (is_recording_name(entry.name) && !is_own_recording_name(entry.name))
      recorded.emplace(process_in_name(entry.name), inside);
  const auto is_recorded = [&](const std::string& process) {
    for (auto each = recorded.lower_bound({process, {}}); each != recorded.end() && each->first == process;
         ++each)
      if (starts_with(inside, each->second))
        return true;
    return false;
  };
  const auto end = std::remove_if(entries.begin(), entries.end(), [&](const folder_entry& entry) {
    return is_own_recording_name(entry.name) && is_recorded(process_in_name(entry.name));
  });
  if (end != entries.end())
    warnings.push_back(folder + ": left out *" + std::string{disk::own_extension} +
                       ", which would count the same phases twice; name those files to read them");
  entries.erase(end, entries.end());
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
