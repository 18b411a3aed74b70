// Counting a process once when both its own session and the launcher's recorded it to one folder.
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

/// Takes the own recordings out of a folder's entries, where the launcher's is there too, and says so.
inline void leave_out_own_recordings(const std::string& folder, std::vector<folder_entry>& entries,
                                     std::vector<std::string>& warnings) {
  std::set<std::string> recorded;
  for (const folder_entry& entry : entries)
    if (is_recording_name(entry.name) && !is_own_recording_name(entry.name))
      recorded.insert(process_in_name(entry.name));
  const auto end = std::remove_if(entries.begin(), entries.end(), [&recorded](const folder_entry& entry) {
    return is_own_recording_name(entry.name) && recorded.count(process_in_name(entry.name)) != 0;
  });
  if (end != entries.end())
    warnings.push_back(folder + ": left out *" + std::string{disk::own_extension} +
                       ", which would count the same phases twice; name those files to read them");
  entries.erase(end, entries.end());
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
