#include "child.hpp"

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <cstring>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;
using clock = std::chrono::steady_clock;

/// A process whose main thread has ended shows as a zombie while its other threads run.
bool has_threads_left(const std::string& process) {
  std::vector<detail::folder_entry> threads;
  detail::list_folder("/proc/" + process + "/task", threads);
  return threads.size() > 1;
}

/// Nothing if the process is not running.
std::optional<pid_t> parent_of_running(const std::string& process) {
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  const std::string facts = detail::read_whole_file("/proc/" + process + "/stat", 4096);
  const std::size_t name_end = facts.rfind(") ");
  if (name_end == std::string::npos || facts.size() <= name_end + 4 ||
      (facts[name_end + 2] == 'Z' && !has_threads_left(process)))
    return std::nullopt;
  return std::stoi(facts.substr(name_end + 4));
}

/// Those that are still running, less the `spared` and theirs.
std::vector<pid_t> descendants(const std::vector<pid_t>& spared) {
  std::vector<detail::folder_entry> entries;
  detail::list_folder("/proc", entries);
  std::multimap<pid_t, pid_t> children;
  for (const detail::folder_entry& entry : entries)
    if (const auto parent = detail::is_digit(entry.name[0]) ? parent_of_running(entry.name) : std::nullopt)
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

bool can_create_files_in(const std::string& folder) { return access(folder.c_str(), W_OK | X_OK) == 0; }

/// Symbolic links are removed, and not followed.
void remove_folder(const std::string& path) {
  std::vector<detail::folder_entry> entries;
  detail::list_folder(path, entries);
  for (const detail::folder_entry& entry : entries)
    entry.is_folder ? remove_folder(path + '/' + entry.name) : os::remove_file(path + '/' + entry.name);
  rmdir(path.c_str());
}

[[noreturn]] void throw_last_error(const std::string& doing) {
  throw std::system_error{errno, std::generic_category(), "cannot " + doing};
}

} // namespace

child_process::child_process(const std::vector<std::string>& command, const std::function<void()>& prepare) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command)
    arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  sigemptyset(&awaited_);
  sigaddset(&awaited_, SIGCHLD);
  // Under nohup a hang-up is ignored, and must not count as an interrupt.
  if (struct sigaction action{}; sigaction(SIGHUP, nullptr, &action) != 0 || action.sa_handler != SIG_IGN)
    sigaddset(&awaited_, SIGHUP);
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM})
    sigaddset(&awaited_, signal);
  sigprocmask(SIG_BLOCK, &awaited_, &mask_before_);
  // If SIGCHLD came in ignored, the command's status would be thrown away.
  const auto child_handler = std::signal(SIGCHLD, SIG_DFL);
  // Orphans become ours, so that `stop_all` can still find them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  // A shell may have started helpers, such as the reader of a log, before it became this program.
  if (siginfo_t any{}; waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0)
    inherited_ = descendants({});

  int report[2];
  if (pipe2(report, O_CLOEXEC) != 0 || (id_ = fork()) < 0)
    throw_last_error("start " + command[0]);
  if (id_ == 0) {
    std::signal(SIGCHLD, child_handler);
    sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
    if (prepare)
      prepare();
    execvp(arguments[0], arguments.data());
    const int error = errno;
    _exit(write(report[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  close(report[1]);
  if (read(report[0], &start_error_, sizeof start_error_) != sizeof start_error_)
    start_error_ = 0;
  close(report[0]);
}

child_process::~child_process() {
  // A Ctrl-C that ended the command must not also end the summary.
  const timespec at_once{};
  while (sigtimedwait(&awaited_, nullptr, &at_once) > 0) {
  }
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

std::optional<child_outcome> child_process::wait_for(std::chrono::nanoseconds patience) {
  const timespec limit{patience.count() / 1'000'000'000, patience.count() % 1'000'000'000};
  siginfo_t received{};
  const int signal = sigtimedwait(&awaited_, &received, &limit);
  was_interrupted_ |= signal > 0 && signal != SIGCHLD;
  const bool is_from_terminal = received.si_code == SI_KERNEL && signal != SIGHUP;
  if (signal > 0 && signal != SIGCHLD && !is_from_terminal && (receiver_ != 0 || !outcome_))
    kill(receiver_ != 0 ? receiver_ : id_, signal);
  reap();
  return outcome_;
}

bool child_process::was_interrupted() const {
  sigset_t pending;
  sigpending(&pending);
  sigandset(&pending, &pending, &awaited_);
  sigdelset(&pending, SIGCHLD);
  return was_interrupted_ || sigisemptyset(&pending) == 0;
}

void child_process::reap() {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
    if (ended == id_)
      outcome_ = WIFSIGNALED(status) ? child_outcome{128 + WTERMSIG(status), WTERMSIG(status)}
                                     : child_outcome{WEXITSTATUS(status), 0};
}

std::map<pid_t, std::vector<std::string>> child_process::innermost_commands() const {
  std::map<pid_t, std::vector<std::string>> commands;
  // Parents come before their children.
  for (const pid_t each : descendants(inherited_)) {
    commands.erase(parent_of_running(std::to_string(each)).value_or(0));
    const std::string joined =
        detail::read_whole_file("/proc/" + std::to_string(each) + "/cmdline", std::size_t{128} * 1024);
    std::vector<std::string>& words = commands[each];
    for (std::string_view rest = joined; !rest.empty();)
      words.emplace_back(detail::take_item(rest, '\0'));
  }
  return commands;
}

void child_process::stop_all(std::chrono::nanoseconds grace) {
  const clock::time_point kill_at = clock::now() + grace;
  for (const pid_t each : descendants(inherited_))
    kill(each, SIGTERM);
  // One that cannot be killed, such as a set-uid program, is left after the same time again.
  for (std::vector<pid_t> left;
       !(left = descendants(inherited_)).empty() && clock::now() < kill_at + grace;) {
    if (clock::now() >= kill_at)
      for (const pid_t each : left)
        kill(each, SIGKILL);
    wait_for(std::chrono::milliseconds{20});
  }
}

input_position::input_position() : offset_{lseek(STDIN_FILENO, 0, SEEK_CUR)} {}

void input_position::go_back() const {
  if (offset_ >= 0)
    lseek(STDIN_FILENO, offset_, SEEK_SET);
}

bool is_running(pid_t process) { return parent_of_running(std::to_string(process)).has_value(); }

std::string describe_signal(int signal) {
  return "signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

void set_environment(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

void create_writable_folder(const std::string& folder, const std::string& complaint) {
  const int error = os::create_folders(folder);
  if (error != 0 || !can_create_files_in(folder))
    throw std::runtime_error{complaint + folder + ": " +
                             std::string{os::describe_error(error != 0 ? error : errno)}};
}

std::string own_executable() {
  detail::path_text path;
  os::find_own_executable(path);
  return path.c_str();
}

std::string path_of_module(const std::string& name) {
  const std::string executable = own_executable();
  return detail::resolved_path(executable.substr(0, executable.rfind('/')) + "/../lib/phasetrace/" + name);
}

scratch_folder::scratch_folder() {
  const std::string preferred{os::environment_variable("TMPDIR")};
  const bool is_usable = detail::starts_with(preferred, "/") && preferred.size() < 64 &&
                         preferred.find_first_of(" ,") == std::string::npos && can_create_files_in(preferred);
  path_ = (is_usable ? preferred : "/tmp") + "/phasetrace-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr)
    throw_last_error("create " + path_);
}

scratch_folder::~scratch_folder() { remove_folder(path_); }

std::string scratch_folder::link_to(const std::string& target, const std::string& name) const {
  std::string link = path_ + '/' + name;
  if (symlink(target.c_str(), link.c_str()) != 0)
    throw_last_error("create " + link);
  return link;
}

} // namespace phasetrace::cli
