// The recordings that `report` and `export` are asked about.
#pragma once

#include "command_line.hpp"
#include "import/load_profile.hpp"
#include "output/progress.hpp"

#include <phasetrace/analysis/model/model.hpp>

#include <string>
#include <vector>

namespace phasetrace::cli {

class inputs {
public:
  void declare(option_list& options);
  /// Throws `bad_input` if there is no profile.
  profile load(reading what, const process_reader& on_process = {}) const;
  /// Whether `path` is the same file as one of the recordings, of any run.
  bool include(const profile& loaded, const std::string& path) const;

private:
  std::vector<std::string> paths_;
  bool only_latest_ = false;
};

/// Makes the streaming of the profile's timelines show in `shown`, which must outlive the profile's use.
void show_timeline_progress(profile& all, progress& shown);

} // namespace phasetrace::cli
