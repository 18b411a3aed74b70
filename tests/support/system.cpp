#include "system.hpp"

#include <algorithm>
#include <chrono>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <unistd.h>

namespace test {
namespace {

namespace fs = std::filesystem;

void wait_until(const std::function<bool()>& is_done, std::chrono::seconds patience,
                const std::string& what) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!is_done()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error{"gave up waiting for " + what};
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
}

/// On Windows, the C library's streams end lines with CRLF.
std::string read_text(const std::string& path) {
  std::string text = read_file(path);
  for (std::size_t at = 0; is_windows && (at = text.find("\r\n", at)) != std::string::npos;)
    text.erase(at, 1);
  return text;
}

} // namespace

temporary_folder::temporary_folder() {
  do
    path_ = (fs::temp_directory_path() / ("phasetrace test-" + std::to_string(std::random_device{}())))
                .generic_string();
  while (!fs::create_directory(path_));
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream{fs::u8path(path), std::ios::binary}.rdbuf();
  return bytes.str();
}

void write_file(const std::string& path, const std::string& bytes) {
  fs::create_directories(fs::u8path(path).parent_path());
  fs::remove(fs::u8path(path)); // Much quicker than truncating, on some file systems.
  if (!(std::ofstream{fs::u8path(path), std::ios::binary} << bytes << std::flush))
    throw std::runtime_error{"cannot write " + path};
}

std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator{fs::u8path(folder), missing})
    paths.push_back(entry.path().generic_u8string());
  std::sort(paths.begin(), paths.end());
  return paths;
}

child::child(const std::vector<std::string>& command, const std::vector<std::string>& environment,
             const std::string& input, const std::string& folder) {
  std::vector<std::string> variables = environment;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string variable = *each, name = variable.substr(0, variable.find('=') + 1);
    const auto is_given = [&name](const std::string& given) { return given.rfind(name, 0) == 0; };
    if (name.rfind("PHASETRACE_", 0) != 0 && std::none_of(environment.begin(), environment.end(), is_given))
      variables.push_back(variable);
  }
  write_file(streams_ / "in", input);
  start(command, variables, folder);
}

void child::wait_for_output(const std::string& text) const {
  wait_until([&] { return read_file(streams_ / "out").find(text) != std::string::npos; },
             std::chrono::minutes{1}, text);
}

outcome child::finish() {
  std::optional<int> status;
  wait_until([&] { return (status = status_if_ended()).has_value(); }, std::chrono::minutes{5},
             "a child to end");
  return {*status, read_text(streams_ / "out"), read_text(streams_ / "err")};
}

outcome run(const std::vector<std::string>& command, const std::vector<std::string>& environment,
            const std::string& input) {
  return child{command, environment, input}.finish();
}

outcome run_in(const std::string& folder, const std::vector<std::string>& command,
               const std::vector<std::string>& environment) {
  return child{command, environment, {}, folder}.finish();
}

std::string stderr_of(const std::function<void()>& action) {
  const temporary_folder folder;
  const int original = dup(2), file = open((folder / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  const auto restore = [&] {
    dup2(original, 2);
    close(original);
    close(file);
  };
  dup2(file, 2);
  try {
    action();
  } catch (...) {
    restore();
    throw;
  }
  restore();
  return read_file(folder / "err");
}

} // namespace test
