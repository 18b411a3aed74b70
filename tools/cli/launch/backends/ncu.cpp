// Nsight Compute: it cannot be started and stopped, so it writes one report of all that NVTX ranges mark as
// profiled. Each collection is cut out of that afterwards.
//
// ncu takes a kernel that matches any `--nvtx-include` and no `--nvtx-exclude`. Beside the user's, an include
// of ours would add kernels. So then the time between collections is marked, and excluded.
#include "ncu.hpp"

#include "driver.hpp"

#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/parse.hpp>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

option_stage stage_of_ncu_group(std::string_view heading) {
  using detail::starts_with;
  return starts_with(heading, "File") || starts_with(heading, "Attach") ? option_stage::driver
         : starts_with(heading, "Filter")                               ? option_stage::both
         : starts_with(heading, "Console")                              ? option_stage::region
                                                                        : option_stage::launch;
}

/// From a line such as "  -k [ --kernel-name ] arg     Filter the kernel".
tool_option ncu_option_in(std::string_view line, option_stage stage) {
  const char letter = line[3] != '-' ? line[3] : '\0';
  line.remove_prefix(line.find("--") + 2);
  const std::string name{detail::take_item(line, ' ')};
  const bool takes_value = detail::starts_with(line, letter != 0 ? "] arg" : "arg");
  const bool only_lists = detail::starts_with(name, "list-") || detail::starts_with(name, "query-");
  return {name, letter, takes_value ? value_use::required : value_use::none,
          only_lists ? option_stage::driver : stage};
}

class ncu_driver final : public tool_driver {
public:
  explicit ncu_driver(driver_setup setup) : ncu_{std::move(setup.tool)}, scratch_{std::move(setup.scratch)} {}

  result<std::string> check_version() const override {
    if (ncu_.version() >= tool_version{2024, 4, 0})
      return std::string{};
    return ncu_.title() +
           (can_cut() ? ""
                      : " cannot export part of a report, which came with 2024.3; "
                        "the results go to the console only. It also") +
           " cannot follow a range that ends on another thread, which came with 2024.4; "
           "with captures on several threads, a collection may have the wrong kernels";
  }

  result<option_rules> read_rules() const override {
    const result<std::string> help = ncu_.help({"--help"});
    if (!help)
      return failure{help.error()};
    option_rules rules;
    option_stage stage = option_stage::launch;
    for (std::string_view lines = *help; !lines.empty();) {
      const std::string_view line = detail::take_item(lines, '\n');
      if (detail::starts_with(line, "  -") && line.find("--") != std::string_view::npos)
        rules.add(ncu_option_in(line, stage));
      else if (!line.empty() && line[0] != ' ')
        stage = stage_of_ncu_group(line);
    }
    rules.reserve({{"export", 'o'},
                   {"import", 'i'},
                   {"force-overwrite", 'f'},
                   {"mode"},
                   {"nvtx"},
                   {"kill"},
                   {"profile-from-start"},
                   {"target-processes"},
                   {"null-stdin"},
                   {"config-file"},
                   {"config-file-path"},
                   {"section-folder-restore"},
                   {"help", 'h'},
                   {"version", 'v'}});
    return rules;
  }

  status accept(staged_options options) override {
    options_ = std::move(options);
    if (!can_cut() && options_.region.find("nvtx-include") != nullptr)
      return failure{"with " + ncu_.title() +
                     ", --nvtx-include in --region-args would print kernels of other collections; "
                     "give it in --backend-args"};
    return {};
  }

  bool needs_gaps_marked() const override { return has_users_ranges(); }

  status try_out(const std::string& harmless) override {
    const result<std::string> ran = ncu_.run(options_.launch.between({"--nvtx"}, {harmless}));
    return ran ? status{} : failure{ran.error()};
  }

  result<std::vector<std::string>> launch(const std::string& stem) override {
    stem_ = stem;
    whole_ = (can_cut() ? stem : scratch_ + '/' + std::string{detail::file_name_of(stem)}) + ".ncu-rep";
    std::vector<std::string> first{ncu_.path(), "--nvtx"}, last;
    // ncu's manual puts the includes before the excludes.
    if (has_users_ranges())
      last = {"--nvtx-exclude", "phasetrace@unprofiled"};
    else
      first.insert(first.end(), {"--nvtx-include", profiled_range});
    first.insert(first.end(), {"--target-processes", "all", "--force-overwrite", "--export",
                               with_percents_doubled(whole_)});
    return options_.launch.between(first, last);
  }

  result<std::string> start(const collection& begun) override { return label_of(begun); }
  status stop(const collection& /*ended*/) override { return {}; }

  findings finish(const std::vector<collection>& made, const std::function<bool()>& is_hurried) override {
    findings found;
    if (has_users_ranges() && can_cut() && os::facts_about(whole_).size != 0)
      if (const status kept = is_hurried() ? failure{"the run was interrupted"} : keep_only_profiled(); !kept)
        found.warnings = {whole_ + " may have kernels from outside the profiled phases: " + kept.error()};
    if (os::facts_about(whole_).size == 0) {
      if (!made.empty())
        found.warnings = {"ncu wrote no report: it profiled no kernel in a profiled phase"};
      found.needs_log = !made.empty();
      return found;
    }
    for (const collection& each : made)
      if (const status taken = is_hurried() ? status{} : take_out(each, found); !taken)
        found.warnings.push_back(taken.error());
    if (can_cut()) {
      found.reports.push_back(whole_);
      found.command_to_open = ncu_.command_to_open(found.reports.front(), "ncu-ui", "--import");
    }
    return found;
  }

private:
  static constexpr const char* profiled_range = "phasetrace@profiled";

  bool can_cut() const { return ncu_.version() >= tool_version{2024, 3, 0}; }
  bool has_users_ranges() const { return options_.launch.find("nvtx-include") != nullptr; }

  /// A process without the profiler marks no gaps, so ncu took all of its kernels in the user's ranges.
  status keep_only_profiled() const {
    const std::string kept = stem_ + "-profiled.ncu-rep";
    const result<bool> cut = cut_ncu_report(ncu_, whole_, "--nvtx-include", profiled_range, kept);
    if (!cut)
      return failure{cut.error()};
    if (!*cut)
      os::remove_file(whole_);
    else if (const int error = os::rename_over(kept, whole_))
      return failure{"cannot rename " + kept + ": " + std::string{os::describe_error(error)}};
    return {};
  }

  /// It has no character that ncu's filters would need escaped, as the name of a phase may.
  static std::string label_of(const collection& made) { return "collection " + std::to_string(made.number); }

  /// The user's filters come in a step of their own: beside ours, they would widen it.
  status take_out(const collection& made, findings& found) const {
    const std::string range = "phasetrace@" + label_of(made), part = made.path_from(stem_, ".ncu-rep");
    std::vector<std::string> source{"--import", whole_, "--nvtx-include", range};
    bool has_kernels = true;
    if (can_cut()) {
      const result<bool> cut = cut_ncu_report(ncu_, whole_, "--nvtx-include", range, part);
      if (!cut)
        return failure{cut.error()};
      has_kernels = *cut;
      source = {"--import", part};
      if (has_kernels)
        found.reports.push_back(part);
    }
    const result<std::string> text =
        has_kernels ? ncu_.run(options_.region.between(source, {})) : std::string{};
    if (!text)
      return failure{text.error()};
    found.printed +=
        label_of(made) + ", of " + made.phase + (text->empty() ? ": no kernels\n" : ":\n" + *text);
    return {};
  }

  const outside_tool ncu_;
  const std::string scratch_;
  staged_options options_;
  std::string stem_, whole_;
};

} // namespace

result<bool> cut_ncu_report(const outside_tool& ncu, const std::string& from, const std::string& filter,
                            const std::string& value, const std::string& to) {
  const result<std::string> ran =
      ncu.run({"--import", from, filter, value, "--force-overwrite", "--export", with_percents_doubled(to)});
  if (!ran && ran.error().find("No results were matched") != std::string::npos)
    return false;
  if (!ran || os::facts_about(to).size == 0)
    return failure{ran ? "ncu did not write " + to + ": " + as_one_line(*ran) : ran.error()};
  return true;
}

std::unique_ptr<tool_driver> make_ncu_driver(driver_setup setup) {
  return std::make_unique<ncu_driver>(std::move(setup));
}

} // namespace phasetrace::cli
