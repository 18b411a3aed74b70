// Running a build under the command, and finding its jobs.
#pragma once

#include "support/command.hpp"

#include <filesystem>

namespace test {

inline constexpr std::int64_t ms = 1'000'000;

inline std::string text_of_command(const json& job) {
  std::string text;
  for (const json& word : job["command"].items)
    text += (text.empty() ? std::filesystem::path{word.text}.filename().string() : ' ' + word.text);
  return text;
}

/// A build that runs in a folder of its own, whose path holds a space.
struct build {
  temporary_folder folder;
  std::string output = folder / "prof";
  std::vector<std::string> environment{"WORKER=" WORKER, "BARE_WORKER=" BARE_WORKER};

  std::vector<std::string> launcher(const std::string& hooks, const std::vector<std::string>& words) const {
    std::vector<std::string> all{"env", "-C", folder.path(), command, "run", "-o", output};
    if (!hooks.empty())
      all.insert(all.end(), {"--hook", hooks});
    all.insert(all.end(), words.begin(), words.end());
    return all;
  }

  outcome run(const std::string& hooks, const std::vector<std::string>& words) const {
    return test::run(launcher(hooks, words), environment);
  }
  outcome shell(const std::string& hooks, const std::string& script) const {
    return run(hooks, {"--", "sh", "-c", script});
  }

  /// Without the command. It must succeed.
  outcome prepare(const std::string& script) const {
    outcome ended = test::run({"env", "-C", folder.path(), "sh", "-ec", script}, environment);
    INFO(ended.err);
    REQUIRE(ended.status == 0);
    return ended;
  }

  json report() const { return json_from("report", output); }
  std::string summary() const { return phasetrace({"report", output, "--width", "300"}).out; }
};

/// The first job whose program and arguments start like this.
inline const json& job_of(const json& report, const std::string& start) {
  std::string all;
  for (const json& job : report["jobs"].items) {
    if (text_of_command(job).rfind(start, 0) == 0)
      return job;
    all += '\n' + text_of_command(job);
  }
  throw std::out_of_range{"no job " + start + " among" + all};
}

inline std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

} // namespace test
