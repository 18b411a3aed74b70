// Child processes on Windows.
#include "system.hpp"

#include <filesystem>
#include <stdexcept>
#include <windows.h>

#include <psapi.h>

#if defined(__clang__) && defined(__GLIBCXX__)
// Debian's libstdc++ for MinGW has these with g++'s emulated thread-local storage, which clang does not use.
// The tests' futures need them.
// NOLINTBEGIN
namespace std {
__thread void* __once_callable;
__thread void (*__once_call)();
extern "C" void __once_proxy() { __once_call(); }
} // namespace std
// NOLINTEND
#endif

namespace test {
namespace {

std::wstring wide(const std::string& text) { return std::filesystem::u8path(text).native(); }

/// So that the C library gives it back as one argument.
std::string as_argument(const std::string& word) {
  std::string quoted = "\"";
  std::size_t backslashes = 0;
  for (const char each : word) {
    quoted.append(each == '"' ? backslashes + 1 : 0, '\\') += each;
    backslashes = each == '\\' ? backslashes + 1 : 0;
  }
  return quoted.append(backslashes, '\\') + '"';
}

HANDLE open_for_child(const std::string& path, DWORD access) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  return CreateFileW(wide(path).c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                     &inherited, OPEN_ALWAYS, 0, nullptr);
}

} // namespace

/// The oracles are Linux programs.
bool has_program(const std::string& /*name*/) { return false; }

void set_variable(const std::string& name, const std::string& value) {
  _wputenv_s(wide(name).c_str(), wide(value).c_str());
}

long resident_pages() {
  PROCESS_MEMORY_COUNTERS used{};
  GetProcessMemoryInfo(GetCurrentProcess(), &used, sizeof used);
  return static_cast<long>(used.WorkingSetSize / 4096);
}

void child::start(std::vector<std::string> words, std::vector<std::string> variables,
                  const std::string& folder) {
  std::wstring line, block;
  for (const std::string& word : words)
    line += wide(as_argument(word) + ' ');
  for (const std::string& variable : variables)
    block += wide(variable) + L'\0';
  STARTUPINFOW streams{};
  streams.cb = sizeof streams;
  streams.dwFlags = STARTF_USESTDHANDLES;
  streams.hStdInput = open_for_child(streams_ / "in", GENERIC_READ);
  streams.hStdOutput = open_for_child(streams_ / "out", GENERIC_WRITE);
  streams.hStdError = open_for_child(streams_ / "err", GENERIC_WRITE);
  // The child inherits this, so that a crash opens no debugger.
  SetErrorMode(SEM_NOGPFAULTERRORBOX);
  PROCESS_INFORMATION started{};
  const bool has_started =
      CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE,
                     CREATE_UNICODE_ENVIRONMENT | DETACHED_PROCESS, block.data(),
                     folder.empty() ? nullptr : wide(folder).c_str(), &streams, &started) != 0;
  const DWORD error = GetLastError();
  for (const HANDLE own : {streams.hStdInput, streams.hStdOutput, streams.hStdError})
    CloseHandle(own);
  if (!has_started)
    throw std::runtime_error{"cannot start " + words[0] + ": error " + std::to_string(error)};
  CloseHandle(started.hThread);
  handle_ = started.hProcess;
  pid_ = static_cast<int>(started.dwProcessId);
}

child::~child() {
  kill();
  WaitForSingleObject(handle_, INFINITE);
  CloseHandle(handle_);
}

void child::kill() const { TerminateProcess(handle_, killed); }

std::optional<int> child::status_if_ended() {
  DWORD status = 0;
  if (WaitForSingleObject(handle_, 0) != WAIT_OBJECT_0 || GetExitCodeProcess(handle_, &status) == 0)
    return std::nullopt;
  return static_cast<int>(status);
}

} // namespace test
