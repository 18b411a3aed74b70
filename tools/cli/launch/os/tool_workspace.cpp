// The file "command" holds texts that each end in a zero byte: the three descriptors that keep the user's
// streams; "=" and the user's TMPDIR, or nothing; and the command's words.
#include "tool_workspace.hpp"

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/strings.hpp>

#include <stdexcept>
#include <sys/wait.h>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

constexpr std::size_t largest_workspace_file = std::size_t{64} << 20U;
constexpr int requests_to_end[] = {SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t noted_request = 0;

os::file replace_file(const std::string& path, const std::string& bytes) {
  os::remove_file(path);
  os::file made = os::file::create(path, 0600);
  if (const int error = made.error() != 0 ? made.error() : made.write_at(0, bytes.data(), bytes.size()))
    throw std::runtime_error{"cannot write " + path + ": " + std::string{os::describe_error(error)}};
  return made;
}

void set_temporary_folder(const std::optional<std::string>& folder) {
  if (folder)
    set_environment("TMPDIR", *folder);
  else
    unsetenv("TMPDIR");
}

/// Those that were started with this entry in their environment.
std::vector<pid_t> processes_with(const std::string& entry) {
  std::vector<detail::folder_entry> entries;
  detail::list_folder("/proc", entries);
  std::vector<pid_t> found;
  for (const detail::folder_entry& each : entries)
    if (detail::is_digit(each.name[0]) &&
        ('\0' + detail::read_whole_file("/proc/" + each.name + "/environ", largest_workspace_file))
                .find('\0' + entry + '\0') != std::string::npos)
      found.push_back(std::stoi(each.name));
  return found;
}

} // namespace

int enter_command(const std::string& folder) {
  const std::string bytes = detail::read_whole_file(folder + "/command", largest_workspace_file);
  std::vector<char*> fields;
  for (std::string_view rest = bytes; !rest.empty();)
    fields.push_back(const_cast<char*>(detail::take_item(rest, '\0').data()));
  constexpr std::size_t temporary_folder = 3, first_word = 4;
  if (fields.size() <= first_word)
    throw std::runtime_error{std::string{enter_command_option} + " is for `phasetrace run --backend` alone"};
  fields.push_back(nullptr);
  replace_file(folder + "/entered", std::to_string(getpid()));
  for (std::size_t stream = 0; stream < temporary_folder; ++stream) {
    // Where the tool did not pass a descriptor on, the command keeps the tool's stream.
    if (const int kept = std::stoi(fields[stream]); kept < 0)
      close(static_cast<int>(stream));
    else if (dup2(kept, static_cast<int>(stream)) >= 0)
      close(kept);
  }
  const char* users = fields[temporary_folder];
  set_temporary_folder(*users == '=' ? std::optional<std::string>{users + 1} : std::nullopt);
  execvp(fields[first_word], &fields[first_word]);
  replace_file(folder + "/start-error", std::to_string(errno));
  return EXIT_FAILURE;
}

tool_workspace::tool_workspace() {
  // High numbers, where the limit allows, stay clear of those that a tool chooses.
  for (std::size_t stream = 0; stream < users_streams_.size(); ++stream)
    for (const int least : {200, 3})
      if (users_streams_[stream].error() != 0)
        users_streams_[stream] = os::file::holding(fcntl(static_cast<int>(stream), F_DUPFD_CLOEXEC, least));
  if (const char* given = std::getenv("TMPDIR"))
    users_temporary_folder_ = given;
  set_temporary_folder(path());
}

tool_workspace::~tool_workspace() {
  end_helpers();
  set_temporary_folder(users_temporary_folder_);
}

std::vector<std::string> tool_workspace::stand_in_for(const std::vector<std::string>& command) {
  std::string bytes;
  for (const os::file& stream : users_streams_)
    bytes += std::to_string(stream.descriptor()) + '\0';
  bytes += (users_temporary_folder_ ? '=' + *users_temporary_folder_ : "") + '\0';
  for (const std::string& word : command)
    bytes += word + '\0';
  replace_file(path() + "/command", bytes);
  os::remove_file(path() + "/entered");
  log_ = replace_file(path() + "/log", "");
  return {own_executable(), std::string{enter_command_option}, path()};
}

void tool_workspace::redirect_streams() const {
  for (const os::file& stream : users_streams_)
    fcntl(stream.descriptor(), F_SETFD, 0);
  const os::file nothing = os::file::open_to_read("/dev/null");
  dup2(nothing.descriptor(), STDIN_FILENO);
  dup2(log_.descriptor(), STDOUT_FILENO);
  dup2(log_.descriptor(), STDERR_FILENO);
}

std::optional<pid_t> tool_workspace::entered_by() const {
  const std::string id = detail::read_whole_file(path() + "/entered", 16);
  return id.empty() ? std::nullopt : std::optional{std::stoi(id)};
}

int tool_workspace::start_error() const {
  return std::stoi('0' + detail::read_whole_file(path() + "/start-error", 8));
}

std::string tool_workspace::log() const {
  return detail::read_whole_file(path() + "/log", largest_workspace_file);
}

void tool_workspace::end_helpers() const {
  constexpr std::int64_t grace_ns = 2'000'000'000;
  const std::int64_t kill_at = os::steady_ns() + grace_ns;
  for (std::vector<pid_t> left;
       !(left = processes_with("TMPDIR=" + path())).empty() && os::steady_ns() < kill_at + grace_ns;
       os::sleep_for(20'000'000))
    if (os::steady_ns() >= kill_at)
      for (const pid_t each : left)
        kill(each, SIGKILL);
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
}

deferred_interruption::deferred_interruption() {
  for (std::size_t at = 0; at < handlers_before_.size(); ++at) {
    handlers_before_[at] = std::signal(requests_to_end[at], [](int signal) { noted_request = signal; });
    if (handlers_before_[at] == SIG_IGN)
      std::signal(requests_to_end[at], SIG_IGN);
  }
}

deferred_interruption::~deferred_interruption() {
  for (std::size_t at = 0; at < handlers_before_.size(); ++at)
    std::signal(requests_to_end[at], handlers_before_[at]);
}

void deferred_interruption::check() const {
  if (noted_request != 0)
    throw std::runtime_error{"interrupted by " + describe_signal(noted_request)};
}

} // namespace phasetrace::cli
