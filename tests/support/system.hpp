// Temporary folders, files and child processes for tests.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace test {

#ifdef _WIN32
constexpr bool is_windows = true;
#else
constexpr bool is_windows = false;
#endif

/// Its path holds a space, as users' paths do.
class temporary_folder {
public:
  temporary_folder();
  ~temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

private:
  std::string path_;
};

std::string read_file(const std::string& path);
void write_file(const std::string& path, const std::string& bytes);
/// Sorted paths; none if the folder is missing.
std::vector<std::string> files_in(const std::string& folder);
bool has_program(const std::string& name);
/// An empty value unsets it.
void set_variable(const std::string& name, const std::string& value);

/// Of this process.
long resident_pages();

constexpr int killed = 128 + 9;

struct outcome {
  /// As a shell gives it: 128 + N for signal N.
  int status = -1;
  std::string out, err;
};

/// A program that runs beside the test. It inherits no PHASETRACE_ variable.
class child {
public:
  /// `environment` holds NAME=VALUE words.
  explicit child(const std::vector<std::string>& command, const std::vector<std::string>& environment = {},
                 const std::string& input = {}, const std::string& folder = {});
  ~child();
  child(const child&) = delete;
  child& operator=(const child&) = delete;

  int pid() const { return pid_; }
  /// Not on Windows.
  void signal(int number) const;
  /// By SIGKILL, or TerminateProcess. Its status is then `killed`.
  void kill() const;
  /// Throws if it has not printed this within a minute.
  void wait_for_output(const std::string& text) const;
  /// Throws if it has not ended within five minutes.
  outcome finish();

private:
  void start(std::vector<std::string> words, std::vector<std::string> variables, const std::string& folder);
  std::optional<int> status_if_ended();

  temporary_folder streams_;
  int pid_ = 0;
  [[maybe_unused]] void* handle_ = nullptr;
};

outcome run(const std::vector<std::string>& command, const std::vector<std::string>& environment = {},
            const std::string& input = {});

outcome run_in(const std::string& folder, const std::vector<std::string>& command,
               const std::vector<std::string>& environment = {});

/// What this process prints to stderr during `action`.
std::string stderr_of(const std::function<void()>& action);

} // namespace test
