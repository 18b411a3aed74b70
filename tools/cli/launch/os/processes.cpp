#include "processes.hpp"

#include "hooks/manifest_writer.hpp"

#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <map>

namespace phasetrace::cli {
namespace {

std::string folder_of(pid_t process) { return "/proc/" + std::to_string(process); }

/// A process whose main thread has ended shows as a zombie while its other threads run.
bool has_threads_left(pid_t process) {
  std::vector<detail::folder_entry> threads;
  detail::list_folder(folder_of(process) + "/task", threads);
  return threads.size() > 1;
}

} // namespace

std::optional<pid_t> parent_of_running(pid_t process) {
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  const std::string facts = detail::read_whole_file(folder_of(process) + "/stat", 4096);
  const std::size_t name_end = facts.rfind(") ");
  if (name_end == std::string::npos || facts.size() <= name_end + 4 ||
      (facts[name_end + 2] == 'Z' && !has_threads_left(process)))
    return std::nullopt;
  return std::stoi(facts.substr(name_end + 4));
}

std::vector<pid_t> descendants(const std::vector<pid_t>& spared) {
  std::vector<detail::folder_entry> entries;
  detail::list_folder("/proc", entries);
  std::multimap<pid_t, pid_t> children;
  for (const detail::folder_entry& entry : entries)
    if (const auto parent =
            detail::is_digit(entry.name[0]) ? parent_of_running(std::stoi(entry.name)) : std::nullopt)
      children.emplace(*parent, std::stoi(entry.name));
  std::vector<pid_t> found{getpid()};
  for (std::size_t at = 0; at < found.size(); ++at) {
    const auto [first, last] = children.equal_range(found[at]);
    for (auto each = first; each != last; ++each)
      if (std::find(spared.begin(), spared.end(), each->second) == spared.end())
        found.push_back(each->second);
    children.erase(first, last);
  }
  return {found.begin() + 1, found.end()};
}

std::vector<std::string> command_of(pid_t process) {
  const std::string joined =
      detail::read_whole_file(folder_of(process) + "/cmdline", hooks::manifest_record::longest_text);
  std::vector<std::string> words;
  for (std::string_view rest = joined; !rest.empty();)
    words.emplace_back(detail::take_item(rest, '\0'));
  return words;
}

std::string executable_of(pid_t process) {
  detail::path_text path;
  return detail::os::resolve_path(folder_of(process) + "/exe", path) ? path.c_str() : "";
}

std::optional<hooks::manifest_record> progress_of(pid_t process) {
  clockid_t cpu_clock{};
  timespec used{};
  hooks::manifest_record made = hooks::new_record(hooks::record_kind::progress, process, getpid());
  if (clock_getcpuclockid(process, &cpu_clock) != 0 || clock_gettime(cpu_clock, &used) != 0)
    return std::nullopt;
  made.cpu_ns = used.tv_sec * std::int64_t{1'000'000'000} + used.tv_nsec;
  made.peak_rss_bytes = hooks::peak_rss_bytes_in((folder_of(process) + "/status").c_str());
  return made;
}

bool forbid_files(pid_t process) {
  // Where core dumps go to a program, the kernel takes a limit of 1 byte, but not of 0, to mean none.
  const rlimit none{0, 0}, one_byte{1, 1};
  return (prlimit(process, RLIMIT_CORE, &one_byte, nullptr) == 0 ||
          prlimit(process, RLIMIT_CORE, &none, nullptr) == 0) &&
         prlimit(process, RLIMIT_NOFILE, &none, nullptr) == 0;
}

} // namespace phasetrace::cli
