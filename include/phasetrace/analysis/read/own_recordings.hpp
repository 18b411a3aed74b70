// Counting a process once when both its own session and the launcher's recorded it.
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

/// The PID of NAME-PID-RANDOM.
inline std::string process_in_name(std::string_view name) {
  name = name.substr(0, name.rfind('-'));
  return std::string{name.substr(name.rfind('-') + 1)};
}

/// The process and the folder of each of the launcher's recordings.
using recorded_processes = std::set<std::pair<std::string, std::string>>;

/// Takes the own recordings out of a folder's entries, where the launcher's is there too or in a folder
/// above, and says so. Call it for the folders above first.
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
