#include "inputs.hpp"

#include "output/console.hpp"

#include <phasetrace/platform/files.hpp>

#include <algorithm>

namespace phasetrace::cli {
namespace {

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

void declare_inputs(option_list& options, std::vector<std::string>& paths, input_options& chosen) {
  options.paths(paths);
  options.flag("--latest", chosen.only_latest, "Only the run or build that began last");
  options.texts("--subject-key", "KEY", chosen.subject_keys,
                "The key in a trace event's args that holds its subject, such as file or data.url");
}

input_set listed(const std::vector<std::string>& paths, const input_options& chosen) {
  result<input_set> found = list_inputs(paths, chosen);
  if (!found)
    throw bad_input{found.error()};
  return std::move(*found);
}

input_set listed_aloud(const std::vector<std::string>& paths, const input_options& chosen) {
  input_set found = listed(paths, chosen);
  for (const std::string& note : found.notes)
    tell("note: ", note);
  return found;
}

void inputs::declare(option_list& options) {
  options.text("--metric", "MEASURE", metric_, metric_help);
  declare_inputs(options, paths_, options_);
  options.texts("--symbols", "DIR", options_.symbol_folders,
                "A folder to search for the sampled binaries, and their debug files");
}

profile
inputs::load_measured(reading what,
                      const std::function<detail::process_observer*(const measure&)>& begin_read) const {
  result<profile> all =
      read_in_measure(metric_, [&](const measure& by, measure_list& seen) -> result<profile> {
        profile loaded = load_profile(files(), by.is_wall() ? what : reading::totals, {}, by,
                                      begin_read ? begin_read(by) : nullptr);
        seen.add(loaded);
        remeasure(loaded, by);
        return loaded;
      });
  if (!all)
    throw bad_input{all.error()};
  return std::move(*all);
}

bool inputs::include(const profile& loaded, const std::string& path) const {
  const detail::os::file_facts target = detail::os::facts_about(path);
  if (target.kind != detail::os::file_kind::regular)
    return false;
  const auto is_target = [&target](const std::string& other) {
    return detail::os::facts_about(other).identity == target.identity;
  };
  const auto has_target = [&](const auto& each) { return is_target(each.path); };
  return std::any_of(loaded.processes.begin(), loaded.processes.end(), has_target) ||
         std::any_of(loaded.runs.begin(), loaded.runs.end(), has_target) ||
         std::any_of(files().earlier.begin(), files().earlier.end(), is_target);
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
