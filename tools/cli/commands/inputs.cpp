#include "inputs.hpp"

#include "output/console.hpp"

#include <phasetrace/platform/files.hpp>

#include <algorithm>
#include <map>

namespace phasetrace::cli {
namespace {

/// The id of the run that began last, and its files.
std::pair<std::string, std::vector<std::string>> latest_run(const profile& all) {
  std::map<std::string_view, std::int64_t> starts;
  for (const detail::run_info& run : all.runs)
    if (!run.command.empty() || all.processes.empty())
      starts.emplace(run.id, run.start_ns);
  for (const process_info& process : all.processes)
    starts.emplace(process.run_id, process.start_ns);
  // Of those that seem to begin together, as undated ones do, the last that was read.
  std::pair<std::string, std::vector<std::string>> latest;
  std::int64_t latest_ns = INT64_MIN;
  const auto consider = [&](const std::string& id) {
    if (const auto found = starts.find(id); found != starts.end() && found->second >= latest_ns)
      std::tie(latest.first, latest_ns) = *found;
  };
  for (const detail::run_info& run : all.runs)
    consider(run.id);
  for (const process_info& process : all.processes)
    consider(process.run_id);
  for (const detail::run_info& run : all.runs)
    if (run.id == latest.first)
      latest.second.push_back(run.path);
  for (const process_info& process : all.processes)
    if (process.run_id == latest.first)
      latest.second.push_back(process.path);
  return latest;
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
  options.text("--metric", "MEASURE", metric_, metric_help);
  options.flag("--latest", only_latest_, "Only the run that began last");
}

profile inputs::load_measured(reading what,
                              const std::function<process_reader(const measure&)>& begin_read) const {
  result<profile> all =
      read_in_measure(metric_, [&](const measure& by, measure_list& seen) -> result<profile> {
        profile loaded =
            read(by.is_wall() ? what : reading::totals, begin_read ? begin_read(by) : nullptr, by);
        seen.add(loaded);
        remeasure(loaded, by);
        return loaded;
      });
  if (!all)
    throw bad_input{all.error()};
  return std::move(*all);
}

profile inputs::read(reading what, const process_reader& on_process, const measure& by) const {
  if (!only_latest_)
    return load_profile(paths_, what, on_process, by);
  const profile everything = load_profile(paths_, reading::open_phases_only);
  const auto [run_id, paths] = latest_run(everything);
  result<profile> latest = try_load_profile(paths, what, run_id, on_process, by);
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
    const auto is_target = [&target](const auto& each) {
      return detail::os::facts_about(each.path).identity == target.identity;
    };
    return std::any_of(all.processes.begin(), all.processes.end(), is_target) ||
           std::any_of(all.runs.begin(), all.runs.end(), is_target);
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
