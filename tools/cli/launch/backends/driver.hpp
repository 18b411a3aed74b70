// What `phasetrace run --backend` asks of the driver of an outside profiler.
#pragma once

#include "option_rules.hpp"
#include "tool.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace phasetrace::cli {

/// A stretch of time in which the tool collects: while at least one capture is open.
struct collection {
  /// Counts from 1 in each run.
  std::size_t number = 0;
  /// That of the capture which began it.
  std::string phase;

  /// For a report of its own. `extension` has its dot.
  std::string path_from(const std::string& stem, const char* extension) const {
    std::string name = phase.substr(0, 40);
    const auto is_odd = [](char each) {
      return (each < '0' || each > '9') && (each < 'a' || each > 'z') && (each < 'A' || each > 'Z');
    };
    std::replace_if(name.begin(), name.end(), is_odd, '_');
    return stem + '-' + std::to_string(number) + '-' + name + extension;
  }
};

/// What a run left.
struct findings {
  /// Paths of files that exist.
  std::vector<std::string> reports;
  /// What the tool had to show of them, in lines.
  std::string printed;
  std::vector<std::string> warnings;
  std::string command_to_open;
  /// Whether what the tool said while it ran the command may explain a warning.
  bool needs_log = false;
};

struct driver_setup {
  outside_tool tool;
  /// A folder that is removed at the end. Its path has no space or comma.
  std::string scratch;
};

/// The members are called in this order; from `launch` on, once for each run.
class tool_driver {
public:
  virtual ~tool_driver() = default;

  /// Returns a warning, or nothing.
  virtual result<std::string> check_version() const = 0;
  virtual result<option_rules> read_rules() const = 0;
  virtual status accept(staged_options options) = 0;
  /// Whether an NVTX range must cover the time between collections.
  virtual bool needs_gaps_marked() const { return false; }
  /// Whether the tool can work on this machine. `harmless` is a program that does nothing.
  virtual status try_out(const std::string& harmless) = 0;

  /// Returns the words that go before the command. `stem` is absolute, and starts the paths of the reports.
  virtual result<std::vector<std::string>> launch(const std::string& stem) = 0;
  /// Returns the label of the NVTX range that must cover the collection, or nothing.
  virtual result<std::string> start(const collection& begun) = 0;
  virtual status stop(const collection& ended) = 0;
  /// The launched tool has ended, perhaps by a signal, and before the last collection was stopped.
  virtual void shut_down() {}
  /// `made` are those that started. Work that can be done later is left out once `is_hurried()`.
  virtual findings finish(const std::vector<collection>& made, const std::function<bool()>& is_hurried) = 0;
};

/// NVIDIA's tools expand `%p` and the like in the name of a report.
inline std::string with_percents_doubled(const std::string& path) {
  std::string escaped;
  for (const char each : path)
    escaped.append(each == '%' ? 2 : 1, each);
  return escaped;
}

std::unique_ptr<tool_driver> make_perf_driver(driver_setup setup);
std::unique_ptr<tool_driver> make_nsys_driver(driver_setup setup);
std::unique_ptr<tool_driver> make_ncu_driver(driver_setup setup);

} // namespace phasetrace::cli
