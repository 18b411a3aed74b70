// How a subcommand declares its options. The parser, CLI11, is slow to compile, so only one file includes it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
} // namespace CLI

namespace phasetrace::cli {

constexpr int exit_failed_gate = 1, exit_bad_input = 2;

/// Ends the command with its message and `exit_bad_input`.
class bad_input : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Each call binds a variable, which keeps its value unless the user gives the option.
class option_list {
public:
  /// `literal` is `--` and what follows it, or empty.
  option_list(CLI::App& app, const std::vector<std::string>& literal) : app_{app}, literal_{literal} {}

  void flag(const std::string& names, bool& value, const std::string& help);
  /// Given as `--name` or `--name=VALUE`, and never takes the next word. A bare one sets an empty value.
  void flag_with_value(const std::string& names, const std::string& placeholder,
                       std::optional<std::string>& value, const std::string& help);
  void text(const std::string& names, const std::string& placeholder, std::string& value,
            const std::string& help);
  void required_text(const std::string& names, const std::string& placeholder, std::string& value,
                     const std::string& help);
  /// One value each time that it is given.
  void texts(const std::string& names, const std::string& placeholder, std::vector<std::string>& values,
             const std::string& help);
  /// Not negative, and at most `most`. Forms such as 1e3 are accepted.
  void number(const std::string& names, const std::string& placeholder, std::optional<double>& value,
              double most, const std::string& help);
  void whole_number(const std::string& names, const std::string& placeholder,
                    std::optional<std::size_t>& value, std::size_t least, std::size_t most,
                    const std::string& help);
  /// One or more recordings, traces or folders.
  void paths(std::vector<std::string>& values);
  /// Everything after `--`, or from the first word that is no option.
  void command(std::vector<std::string>& words);

private:
  CLI::App& app_;
  const std::vector<std::string>& literal_;
};

/// Each value of a repeated option may itself be a list.
std::vector<std::string> split_at_commas(const std::vector<std::string>& lists);

class subcommand {
public:
  virtual ~subcommand() = default;
  virtual void declare(option_list& options) = 0;
  /// Returns the exit status.
  virtual int run() = 0;
};

struct subcommand_entry {
  std::string name;
  std::string summary;
  std::string example;
  std::unique_ptr<subcommand> action;
};

/// Parses the arguments and runs the subcommand that they name. Returns the exit status.
int run_command_line(int argc, char** argv, const std::vector<subcommand_entry>& subcommands);

subcommand_entry run_subcommand();
subcommand_entry report_subcommand();
subcommand_entry where_subcommand();
subcommand_entry diff_subcommand();
subcommand_entry scaling_subcommand();
subcommand_entry export_subcommand();
subcommand_entry backends_subcommand();

} // namespace phasetrace::cli
