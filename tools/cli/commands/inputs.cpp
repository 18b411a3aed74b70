#include "inputs.hpp"

#include "output/console.hpp"

#include <phasetrace/platform/files.hpp>

#include <algorithm>
#include <set>

namespace phasetrace::cli {
namespace {

/// The files of the run that began last.
std::vector<std::string> paths_of_latest_run(const std::vector<process_info>& processes) {
  std::set<std::string_view> runs;
  std::string_view latest;
  for (const process_info& process : processes)
    if (runs.insert(process.run_id).second)
      latest = process.run_id;
  std::vector<std::string> paths;
  for (const process_info& process : processes)
    if (process.run_id == latest)
      paths.push_back(process.path);
  return paths;
}

class counting_visitor final : public timeline_visitor {
public:
  counting_visitor(timeline_visitor& inner, progress& shown, std::string state)
      : inner_{inner}, shown_{shown}, state_{std::move(state)} {
    shown_.update(state_);
  }

  void on_thread(std::uint32_t id, std::string_view name) override { inner_.on_thread(id, name); }
  void on_warning(const std::string& message) override { inner_.on_warning(message); }
  void on_phase(const timeline_phase& phase) override {
    count();
    inner_.on_phase(phase);
  }
  void on_message(const timeline_message& message) override {
    count();
    inner_.on_message(message);
  }

private:
  void count() {
    if (++entries_ % 100'000 == 0)
      shown_.update(fmt::format("{}: {} entries", state_, entries_));
  }

  timeline_visitor& inner_;
  progress& shown_;
  std::string state_;
  std::uint64_t entries_ = 0;
};

} // namespace

void inputs::declare(option_list& options) {
  options.paths(paths_);
  options.flag("--latest", only_latest_, "Only the run that began last");
}

profile inputs::load(reading what) const {
  if (!only_latest_)
    return load_profile(paths_, what);
  const profile everything = load_profile(paths_, reading::open_phases_only);
  result<profile> latest = try_load_profile(paths_of_latest_run(everything.processes), what);
  if (!latest)
    throw bad_input{latest.error()};
  for (const std::string& warning : latest->warnings)
    if (std::find(everything.warnings.begin(), everything.warnings.end(), warning) ==
        everything.warnings.end())
      warn(warning);
  return std::move(*latest);
}

bool inputs::include(const profile& loaded, const std::string& path) const {
  const detail::os::file_facts target = detail::os::facts_about(path);
  if (target.kind != detail::os::file_kind::regular)
    return false;
  const auto holds_target = [&target](const profile& all) {
    return std::any_of(all.processes.begin(), all.processes.end(), [&target](const process_info& process) {
      return detail::os::facts_about(process.path).identity == target.identity;
    });
  };
  if (!only_latest_)
    return holds_target(loaded);
  const result<profile> everything = try_load_profile(paths_, reading::open_phases_only);
  return holds_target(everything ? *everything : loaded);
}

void show_timeline_progress(profile& all, progress& shown) {
  std::size_t number = 0;
  for (process_info& process : all.processes) {
    const std::string state = fmt::format("reading timeline {} of {}", ++number, all.processes.size());
    if (process.read_timeline)
      process.read_timeline = [read = process.read_timeline, &shown, state](timeline_visitor& visitor) {
        counting_visitor counting{visitor, shown, state};
        read(counting);
      };
  }
}

} // namespace phasetrace::cli
