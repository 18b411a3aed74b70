// An outside profiler's program: where it is, which version it is, and running it for a bounded time.
#pragma once

#include <phasetrace/support/result.hpp>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

using tool_version = std::array<int, 3>;

/// From the number after the word "version". Parts that it lacks are 0.
std::optional<tool_version> parse_tool_version(std::string_view text);

/// What a tool printed, as one line of limited length, without its progress bars.
std::string as_one_line(std::string_view printed);

/// Under `folder`, as NVIDIA, conda and Unix lay them out, or on PATH if that is empty. Empty if it is
/// missing.
std::string find_tool(const std::string& name, const std::string& folder);

class outside_tool {
public:
  /// Finds it, and asks for its version.
  static result<outside_tool> open(const std::string& name, const std::string& folder, int patience_seconds);

  const std::string& path() const { return path_; }
  const tool_version& version() const { return version_; }
  /// Such as "nsys 2026.1.0".
  std::string title() const;
  int patience_seconds() const { return patience_seconds_; }

  /// Returns its standard output. A failure holds what it said.
  result<std::string> run(const std::vector<std::string>& arguments) const;
  /// Both of its streams, whatever its exit status. It fails only if the tool cannot be run, or hangs.
  result<std::string> help(const std::vector<std::string>& arguments) const;

  /// The command that opens `report` in the program `viewer`, if that is installed with this one or is on
  /// PATH; or else with this one and `verb`.
  std::string command_to_open(const std::string& report, const std::string& viewer,
                              const std::string& verb) const;

private:
  std::string name_, folder_, path_;
  tool_version version_{};
  int patience_seconds_ = 0;
};

} // namespace phasetrace::cli
