// Which of a tool's options a user may give, and where. A driver reads them from the tool's own help.
#pragma once

#include <phasetrace/support/result.hpp>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

/// An option is given when the tool launches the command, or for each collection. Those of the driver
/// are not the user's to give at all.
enum class option_stage : std::uint8_t { launch, region, both, driver };

/// A value is attached, as in `--name=x` and `-nx`, or is the next word.
enum class value_use : std::uint8_t { none, attached_only, possible, required };

struct tool_option {
  /// Without its dashes.
  std::string name;
  /// 0 if it has none.
  char letter = 0;
  value_use value = value_use::possible;
  option_stage stage = option_stage::launch;
};

struct given_option {
  /// In full, however it was spelled. Of several letters in one word, the last.
  std::string name;
  std::string value;
  /// As the user gave them.
  std::vector<std::string> words;
};

class given_options {
public:
  void add(given_option option) { options_.push_back(std::move(option)); }
  /// Null if it was not given.
  const given_option* find(std::string_view name) const;
  /// Removes the option, and returns its value; or `otherwise`, if it was not given.
  std::string take(std::string_view name, const std::string& otherwise);
  /// `first`, the options' words, and `last`.
  std::vector<std::string> between(std::vector<std::string> first,
                                   const std::vector<std::string>& last) const;

private:
  std::vector<given_option> options_;
};

struct staged_options {
  given_options launch, region;
};

class option_rules {
public:
  /// One that is known already for another stage belongs to both, unless it is the driver's.
  void add(const tool_option& option);
  /// Makes these the driver's, whether or not the tool's help has them.
  void reserve(std::initializer_list<tool_option> options);

  /// The failure names every word that is refused. Options that are not known are left for the tool to judge.
  result<staged_options> check(const std::vector<std::string>& launch_words,
                               const std::vector<std::string>& region_words) const;

private:
  std::vector<tool_option> options_;
};

} // namespace phasetrace::cli
