// The options of `run` that reach the command's processes as variables.
#pragma once

#include "commands/command_line.hpp"

#include <optional>
#include <string>

namespace phasetrace::cli {

class run_settings {
public:
  void declare(option_list& options);

  /// Throws `bad_input` if one has a bad value, or cannot work on this machine.
  void check() const;

  /// Sets the variables of those that were given. The others stay as the user has them.
  void put_in_environment() const;

  /// As `--sample` or `--sample=all` does, unless one of them was given.
  void turn_profiler_on(bool for_all_phases) { sample_ = sample_.value_or(for_all_phases ? "all" : ""); }

  bool takes_samples() const { return sample_.has_value(); }
  bool counts_memory_spaces() const { return !instrument_.empty(); }

private:
  std::string name_, data_, instrument_;
  std::optional<double> granularity_;
  std::optional<std::string> sample_, log_;
  bool cpu_time_ = false, memory_ = false, instructions_ = false;
};

} // namespace phasetrace::cli
