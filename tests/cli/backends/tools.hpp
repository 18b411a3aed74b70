// What the tests of the back ends share.
#pragma once

#include "launch/backends/tool.hpp"
#include "support/command.hpp"

#include <filesystem>

namespace test {

inline const char* const driven_host = BINARY_DIR "/tests/cli/backends/driven-host";

/// Runs the command with a home and a TMPDIR of its own, and checks that it leaves no file or process behind.
class backend_run {
public:
  backend_run() {
    temporary_ = "/tmp/phasetrace-test-XXXXXX"; // The command would not use a TMPDIR with a space.
    REQUIRE(mkdtemp(temporary_.data()) != nullptr);
  }
  ~backend_run() { std::filesystem::remove_all(temporary_); }
  backend_run(const backend_run&) = delete;
  backend_run& operator=(const backend_run&) = delete;

  const temporary_folder home;
  const std::string output = home / "100%p prof";

  const std::string& temporary() const { return temporary_; }

  outcome operator()(const std::vector<std::string>& arguments, const std::string& input = {}) const {
    std::vector<std::string> words{"env", "HOME=" + home.path(), "TMPDIR=" + temporary_, command, "run", "-o",
                                   output};
    words.insert(words.end(), arguments.begin(), arguments.end());
    outcome ended = run(words, {}, input);
    INFO(ended.err);
    CHECK(files_in(temporary_).empty());
    CHECK(run({"sh", "-c", "grep -lsF \"TMPDIR=$0\" /proc/[0-9]*/environ", temporary_}).out.empty());
    return ended;
  }

  static std::vector<std::string> files_ending(const std::string& folder, const std::string& extension) {
    std::vector<std::string> found;
    for (const std::string& path : files_in(folder))
      if (std::filesystem::path{path}.extension() == extension)
        found.push_back(path);
    return found;
  }

  std::vector<std::string> reports(const std::string& extension) const {
    return files_ending(output, extension);
  }

  /// Of the profiled phases of all processes, those with this outcome.
  std::int64_t captures(const std::string& outcome) const {
    return json_from("report", output)["scalars"]
        .with("name", "phasetrace/captures/" + outcome)["count"]
        .integer;
  }

private:
  std::string temporary_;
};

inline bool has_nvtx_module() {
#ifdef HAS_NVTX
  return true;
#else
  note_skipped("the back ends nsys and ncu: NVTX's headers were not found");
  return false;
#endif
}

} // namespace test
