#include "child.hpp"

#include "hooks/safe_launch.hpp"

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
    const auto execute = [&](char* const* environment) {
      return execvpe(arguments[0], arguments.data(), environment);
    };
    hooks::launch_safely(arguments[0], true, hooks::own_loader(), environ, execute);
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
  // It looks before it collects, since only then can a process's own time be told from its children's.
  for (siginfo_t ended{}; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;
       ended = {}) {
    const std::optional<hooks::manifest_record> own = progress_of(ended.si_pid);
    int status = 0;
    rusage used{};
    if (wait4(ended.si_pid, &status, 0, &used) < 0)
      return;
    hooks::manifest_record record = hooks::collected_record(ended.si_pid, getpid(), status, &used);
    record.children_cpu_ns = own ? std::max<std::int64_t>(record.cpu_ns - own->cpu_ns, 0) : -1;
    if (on_collected)
      on_collected(record);
    if (ended.si_pid == id_)
      outcome_ = record.status < 0 ? child_outcome{128 - record.status, -record.status}
                                   : child_outcome{record.status, 0};
  }
}

std::map<pid_t, std::vector<std::string>> child_process::innermost_commands() const {
  std::map<pid_t, std::vector<std::string>> commands;
  for (const pid_t each : descendants(inherited_)) {
    commands.erase(parent_of_running(each).value_or(0));
    commands[each] = command_of(each);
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
  reap();
}

input_position::input_position() : offset_{lseek(STDIN_FILENO, 0, SEEK_CUR)} {}

void input_position::go_back() const {
  if (offset_ >= 0)
    lseek(STDIN_FILENO, offset_, SEEK_SET);
}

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
                         preferred.find_first_of(" ,:$") == std::string::npos &&
                         can_create_files_in(preferred);
  path_ = (is_usable ? preferred : "/tmp") + "/phasetrace-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr)
    throw_last_error("create " + path_);
}

scratch_folder::~scratch_folder() {
  if (!is_kept_)
    remove_folder(path_);
}

std::string scratch_folder::link_to(const std::string& target, const std::string& name) const {
  std::string link = path_ + '/' + name;
  if (symlink(target.c_str(), link.c_str()) != 0)
    throw_last_error("create " + link);
  return link;
}

} // namespace phasetrace::cli
