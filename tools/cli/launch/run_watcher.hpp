// Following the recordings that appear in a folder during a run.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace phasetrace::cli {

/// A process that hangs writes nothing, so after a kill its recording could not say how long it hung. The
/// watcher notes in each live recording that its process was still there.
class run_watcher {
public:
  /// What is in the folder already is no part of the run.
  explicit run_watcher(std::string folder);

  /// Returns the processes whose recordings are new.
  std::vector<std::uint32_t> look();

  /// As of the last look. Another run into the same folder may have added some.
  const std::vector<std::string>& new_recordings() const { return found_; }

private:
  std::vector<std::string> take_unseen();

  std::string folder_;
  std::set<std::string> seen_;
  std::vector<std::string> found_;
  std::vector<std::string> live_;
};

} // namespace phasetrace::cli
