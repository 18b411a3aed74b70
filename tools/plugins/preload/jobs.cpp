// Replacements for the C library's functions that start a program, wait for a child, and exit. Each writes a
// record to the manifest.
//
// A job is recorded from two sides. Its parent can record a static or set-uid program, and the status of a
// job that is killed. The job itself can record a start through `system` or `popen`, which bypass these
// functions in the parent.
#include "jobs.hpp"

#include "hooks/manifest_writer.hpp"
#include "hooks/safe_launch.hpp"

#include <cstdarg>
#include <dlfcn.h>
#include <spawn.h>

namespace phasetrace::hooks {
namespace {

// These are written once, before there are threads. A forked child keeps them.
char manifest[PATH_MAX];
pid_t job = 0;
const char* loader = nullptr;

/// The C library's definition of a function that this file replaces. `start_job` looks them all up in
/// advance, because dlsym is not safe in a signal handler. The lookup on first use is for other libraries'
/// constructors, which may run before `start_job`.
template <class Function>
struct hidden {
  const char* name;
  Function* found = nullptr;

  Function* get() noexcept {
    return found != nullptr ? found : found = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  }
};

using exec_function = int(const char*, char* const*, char* const*);
using spawn_function = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                           char* const*, char* const*);

hidden<exec_function> real_execve{"execve"}, real_execvpe{"execvpe"};
hidden<spawn_function> real_spawn{"posix_spawn"}, real_spawnp{"posix_spawnp"};
hidden<pid_t(pid_t, int*, int, rusage*)> real_wait4{"wait4"};
hidden<int(idtype_t, id_t, siginfo_t*, int)> real_waitid{"waitid"};
hidden<void(int)> real_exit{"_exit"};

void note(const manifest_record& record, const char* const* words = nullptr) noexcept {
  if (job != 0)
    append(manifest, record, words);
}

/// A record with this process's resource use so far. A forked child gets no peak memory, because it shares
/// nearly all its memory with its parent.
manifest_record own_record(record_kind kind) noexcept {
  const kept_errno kept;
  const pid_t pid = getpid();
  manifest_record made = new_record(kind, pid, job);
  if (rusage used{}; getrusage(RUSAGE_SELF, &used) == 0)
    made.cpu_ns = cpu_ns_in(used);
  if (rusage used{}; getrusage(RUSAGE_CHILDREN, &used) == 0)
    made.children_cpu_ns = cpu_ns_in(used);
  if (pid == job)
    made.peak_rss_bytes = peak_rss_bytes_in("/proc/self/status");
  return made;
}

void note_exit(int status, void* /*unused*/) noexcept {
  manifest_record record = own_record(record_kind::exited);
  record.status = status & 0xFF;
  note(record);
}

int execute(hidden<exec_function>& real, const char* name, char* const* arguments, char* const* environment) {
  const bool searches = &real == &real_execvpe;
  // A shell tries each folder of PATH in turn, so record only an attempt whose file is executable.
  const bool is_noted = searches || syscall(SYS_faccessat, AT_FDCWD, name, X_OK) == 0;
  if (is_noted)
    note(own_record(record_kind::launched), arguments);
  const int result = launch_safely(name, searches, loader, environment,
                                   [&](char* const* chosen) { return real.get()(name, arguments, chosen); });
  if (is_noted)
    note(new_record(record_kind::launch_failed, getpid(), job));
  return result;
}

/// `rest` holds the arguments after `first`, and then perhaps the environment.
int execute_list(hidden<exec_function>& real, const char* name, const char* first, std::va_list rest,
                 bool has_environment) {
  std::va_list counted;
  va_copy(counted, rest);
  std::size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counted, const char*))
    ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t at = 1; at < count; ++at)
    arguments[at] = va_arg(rest, char*);
  return execute(real, name, arguments, has_environment ? va_arg(rest, char* const*) : environ);
}

int spawn(hidden<spawn_function>& real, pid_t* result, const char* name,
          const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,
          char* const* arguments, char* const* environment) {
  manifest_record record = new_record(record_kind::launched, 0, job);
  pid_t own_result = 0;
  pid_t* const child = result != nullptr ? result : &own_result;
  const int error = launch_safely(name, &real == &real_spawnp, loader, environment, [&](char* const* chosen) {
    return real.get()(child, name, actions, attributes, arguments, chosen);
  });
  if (error == 0) {
    record.pid = static_cast<std::uint32_t>(*child);
    note(record, arguments);
  }
  return error;
}

void note_collected(pid_t child, int status, const rusage* used) noexcept {
  const kept_errno kept;
  if (WIFEXITED(status) || WIFSIGNALED(status))
    note(collected_record(child, job, status, used));
}

pid_t collect(pid_t wanted, int* status, int options, rusage* used) {
  int own_status = 0;
  rusage own_used{};
  status = status != nullptr ? status : &own_status;
  used = used != nullptr ? used : &own_used;
  const pid_t child = real_wait4.get()(wanted, status, options, used);
  if (child > 0)
    note_collected(child, *status, used);
  return child;
}

} // namespace

void start_job(char** arguments) noexcept {
  for (auto* each : {&real_execve, &real_execvpe})
    each->get();
  for (auto* each : {&real_spawn, &real_spawnp})
    each->get();
  real_wait4.get();
  real_waitid.get();
  real_exit.get();
  loader = own_loader();
  // A copy, since the program may clear its environment.
  const char* const path = secure_getenv(manifest_variable);
  if (path == nullptr || std::strlen(path) >= sizeof manifest)
    return;
  stpcpy(manifest, path);
  job = getpid();
  note(new_record(record_kind::started, job, getppid()), arguments);
  on_exit(note_exit, nullptr);
}

} // namespace phasetrace::hooks

using namespace phasetrace::hooks;

#pragma GCC visibility push(default)
extern "C" {

int execve(const char* path, char* const* arguments, char* const* environment) noexcept {
  return execute(real_execve, path, arguments, environment);
}
int execv(const char* path, char* const* arguments) noexcept {
  return execute(real_execve, path, arguments, environ);
}
int execvpe(const char* name, char* const* arguments, char* const* environment) noexcept {
  return execute(real_execvpe, name, arguments, environment);
}
int execvp(const char* name, char* const* arguments) noexcept {
  return execute(real_execvpe, name, arguments, environ);
}

#define PHASETRACE_DETAIL_EXECUTE_LIST(function, real, has_environment)                                      \
  int function(const char* name, const char* first, ...) noexcept {                                          \
    std::va_list rest;                                                                                       \
    va_start(rest, first);                                                                                   \
    const int result = execute_list(real, name, first, rest, has_environment);                               \
    va_end(rest);                                                                                            \
    return result;                                                                                           \
  }
PHASETRACE_DETAIL_EXECUTE_LIST(execl, real_execve, false)
PHASETRACE_DETAIL_EXECUTE_LIST(execle, real_execve, true)
PHASETRACE_DETAIL_EXECUTE_LIST(execlp, real_execvpe, false)

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  return spawn(real_spawn, child, path, actions, attributes, arguments, environment);
}
int posix_spawnp(pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  return spawn(real_spawnp, child, name, actions, attributes, arguments, environment);
}

pid_t wait(int* status) { return collect(-1, status, 0, nullptr); }
pid_t waitpid(pid_t wanted, int* status, int options) { return collect(wanted, status, options, nullptr); }
pid_t wait3(int* status, int options, rusage* used) noexcept { return collect(-1, status, options, used); }
pid_t wait4(pid_t wanted, int* status, int options, rusage* used) noexcept {
  return collect(wanted, status, options, used);
}

int waitid(idtype_t kind, id_t wanted, siginfo_t* found, int options) {
  const int result = real_waitid.get()(kind, wanted, found, options);
  if (result != 0 || found == nullptr || found->si_pid == 0 || (options & WNOWAIT) != 0)
    return result;
  if (found->si_code == CLD_EXITED)
    note_collected(found->si_pid, W_EXITCODE(found->si_status, 0), nullptr);
  else if (found->si_code == CLD_KILLED || found->si_code == CLD_DUMPED)
    note_collected(found->si_pid, W_EXITCODE(0, found->si_status), nullptr);
  return result;
}

void _exit(int status) {
  note_exit(status, nullptr);
  for (;;)
    real_exit.get()(status);
}
void _Exit(int status) noexcept { _exit(status); } // NOLINT(readability-identifier-naming)
}
#pragma GCC visibility pop
