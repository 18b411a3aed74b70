// The recordings that a subcommand is asked about.
#pragma once

#include "command_line.hpp"
#include "import/load_profile.hpp"
#include "output/progress.hpp"

#include <phasetrace/analysis/model/model.hpp>

#include <string>
#include <vector>

namespace phasetrace::cli {

/// Declares the paths, and `--latest` and `--subject-key`.
void declare_inputs(option_list& options, std::vector<std::string>& paths, input_options& chosen);

/// As `list_inputs`, but throws `bad_input`.
input_set listed(const std::vector<std::string>& paths, const input_options& chosen);

/// The same, for an answer that has no notes of its own: it prints the listing's.
input_set listed_aloud(const std::vector<std::string>& paths, const input_options& chosen);

/// For `report` and `export`, which have a measure and samples too.
class inputs {
public:
  void declare(option_list& options);
  /// In wall time. Throws `bad_input` if there is no profile.
  profile load(reading what, const process_reader& on_process = {}) const {
    return load_profile(files(), what, on_process);
  }
  /// In the measure of `--metric`; samples go only with wall time. `begin_read(measure)` is called before
  /// each read, and gives its observer. Throws `bad_input` also if no phase has that measure.
  profile
  load_measured(reading what,
                const std::function<detail::process_observer*(const measure&)>& begin_read = {}) const;
  bool is_in_wall_time() const { return measure{metric_}.is_wall(); }
  /// Whether `path` is the same file as one of the recordings, of any run.
  bool include(const profile& loaded, const std::string& path) const;

private:
  const input_set& files() const { return files_ ? *files_ : files_.emplace(listed(paths_, options_)); }

  std::vector<std::string> paths_;
  std::string metric_;
  input_options options_;
  mutable std::optional<input_set> files_;
};

/// Makes the streaming of the profile's timelines show in `shown`, which must outlive the profile's use.
void show_timeline_progress(profile& all, progress& shown);

} // namespace phasetrace::cli
