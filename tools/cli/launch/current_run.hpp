// The files of the run that the launcher is making.
#pragma once

#include "import/load_profile.hpp"
#include "run_manifest.hpp"
#include "run_watcher.hpp"

#include <phasetrace/support/random_id.hpp>

namespace phasetrace::cli {

/// The constructor's arguments outlive it.
struct current_run {
  current_run(const std::string& output, const std::vector<std::string>& words, const chosen_hooks& chosen,
              std::set<std::string>& warnings)
      : folder{output}, command{words}, hooks{chosen}, manifest{output, id, words, chosen, warnings} {}

  /// `command_id` is the command's process, once it has one.
  void look(std::optional<pid_t> command_id) {
    if (command_id)
      manifest.note_command(*command_id);
    for (const std::uint32_t process : watcher.look())
      manifest.note_ancestors(static_cast<pid_t>(process));
    manifest.look();
  }

  result<profile> load(reading what) const {
    std::vector<std::string> paths;
    // The command may have cleaned its own folder.
    const auto add = [&paths](const std::string& path) {
      if (detail::os::facts_about(path).kind != detail::os::file_kind::missing)
        paths.push_back(path);
    };
    add(manifest.path());
    std::for_each(watcher.new_recordings().begin(), watcher.new_recordings().end(), add);
    result<input_set> inputs = list_inputs(paths);
    if (!inputs)
      return failure{inputs.error()};
    inputs->only_run = id;
    return try_load_profile(*inputs, what);
  }

  const std::string& folder;
  const std::vector<std::string>& command;
  const chosen_hooks& hooks;
  const std::string id{detail::random_id(16).view()};
  run_watcher watcher{folder};
  run_manifest manifest;
  bool has_shown_where = false;
};

} // namespace phasetrace::cli
