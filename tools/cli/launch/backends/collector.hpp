// A tool collects for the whole command. So captures that overlap, on any thread of any process, share one
// collection: the first starts it, and the last stops it.
#pragma once

#include "driver.hpp"

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace::cli {

/// For one run.
class collector {
public:
  /// A tool that has once taken `patience_seconds` to fail is asked nothing more.
  collector(tool_driver& driver, int patience_seconds)
      : driver_{driver}, patience_seconds_{patience_seconds} {}

  /// Returns the driver's label.
  result<std::string> start(int process, std::uint64_t capture, const std::string& phase);
  status stop(int process, std::uint64_t capture);
  /// Ends the captures of the processes that `is_gone`. The tool may have stopped by itself, so a failure is
  /// left for the check of the reports to show.
  void abandon(const std::function<bool(int process)>& is_gone);

  const std::vector<collection>& made() const { return made_; }
  std::size_t failures() const { return failures_; }
  const std::string& first_failure() const { return first_failure_; }

private:
  /// Of a call to the driver that began at `since_ns`.
  failure note_failure(const status& cause, std::int64_t since_ns);

  tool_driver& driver_;
  const int patience_seconds_;
  std::set<std::pair<int, std::uint64_t>> open_;
  std::vector<collection> made_;
  std::string label_, first_failure_;
  std::size_t failures_ = 0;
  bool has_hung_ = false;
};

} // namespace phasetrace::cli
