#include "run_watcher.hpp"

#include <phasetrace/analysis/read/inputs.hpp>
#include <phasetrace/analysis/read/own_recordings.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace phasetrace::cli {
namespace {

namespace disk = detail::disk;
namespace os = detail::os;

/// False if its process is gone.
bool mark_alive(const std::string& path) {
  const os::file file = os::file::open_to_update(path);
  const std::int64_t now_ns = os::wall_ns();
  disk::file_header header{};
  if (file.read_at(0, &header, sizeof header) != sizeof header || header.version > disk::version ||
      header.check != header.expected_check())
    return false;
  const bool has_lock = (header.flags & disk::file_header::has_lock) != 0;
  if (!(has_lock ? file.is_locked() : os::process_exists(header.process_id)))
    return false;
  const std::int64_t alive_ns = std::max<std::int64_t>(now_ns - header.origin_wall_ns, 0);
  return file.write_at(offsetof(disk::file_header, seen_alive_ns), &alive_ns, sizeof alive_ns) == 0;
}

} // namespace

run_watcher::run_watcher(std::string folder) : folder_{std::move(folder)} { take_unseen(); }

std::vector<std::uint32_t> run_watcher::look() {
  std::vector<std::uint32_t> processes;
  for (const std::string& path : take_unseen()) {
    found_.push_back(path);
    live_.push_back(path);
    if (disk::file_header header{};
        os::file::open_to_read(path).read_at(0, &header, sizeof header) == sizeof header)
      processes.push_back(header.process_id);
  }
  live_.erase(
      std::remove_if(live_.begin(), live_.end(), [](const std::string& path) { return !mark_alive(path); }),
      live_.end());
  return processes;
}

std::vector<std::string> run_watcher::take_unseen() {
  std::vector<detail::folder_entry> entries;
  detail::list_folder(folder_, entries);
  std::vector<std::string> unseen;
  for (const detail::folder_entry& entry : entries)
    if (!entry.is_folder && detail::is_recording_name(entry.name) &&
        !detail::is_own_recording_name(entry.name) && seen_.insert(entry.name).second)
      unseen.push_back(folder_ + '/' + entry.name);
  return unseen;
}

} // namespace phasetrace::cli
