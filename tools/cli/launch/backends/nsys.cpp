// Nsight Systems: the command runs in a named session, which is started and stopped for each collection.
#include "driver.hpp"

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/random_id.hpp>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

/// From lines such as "\t(Experimental) -t, --trace=" and "\t--nvtx-domain-[include|exclude]=".
void add_nsys_options(std::string_view help, option_stage stage, option_rules& rules) {
  while (!help.empty()) {
    std::string_view line = detail::take_item(help, '\n');
    // Those that `launch` calls deprecated have moved to `start`.
    const bool has_moved = stage == option_stage::launch && detail::starts_with(line, "\t(Deprecated)");
    const std::size_t dashes = line.find("--");
    if (dashes == std::string_view::npos || has_moved ||
        (!detail::starts_with(line, "\t-") && !detail::starts_with(line, "\t(")))
      continue;
    const char letter = dashes > 4 && line.substr(dashes - 2, 2) == ", " ? line[dashes - 3] : '\0';
    const value_use value =
        line.find('=') != std::string_view::npos ? value_use::required : value_use::possible;
    line.remove_prefix(dashes + 2);
    std::string_view endings = line.substr(0, line.find_first_of("=] "));
    const std::string name{detail::take_item(endings, '[')};
    do
      rules.add({name + std::string{detail::take_item(endings, '|')}, letter, value, stage});
    while (!endings.empty());
  }
}

class nsys_driver final : public tool_driver {
public:
  explicit nsys_driver(driver_setup setup)
      : nsys_{std::move(setup.tool)}, scratch_{std::move(setup.scratch)} {}

  result<std::string> check_version() const override {
    if (nsys_.version() < tool_version{2024, 1, 1})
      return failure{nsys_.title() + " is too old: 2024.1.1 or later is needed"};
    return std::string{};
  }

  result<option_rules> read_rules() const override {
    option_rules rules;
    for (const option_stage stage : {option_stage::launch, option_stage::region}) {
      const result<std::string> help =
          nsys_.help({stage == option_stage::launch ? "launch" : "start", "--help"});
      if (!help)
        return failure{help.error()};
      add_nsys_options(*help, stage, rules);
    }
    rules.reserve({{"output", 'o'},
                   {"force-overwrite", 'f'},
                   {"session"},
                   {"session-new"},
                   {"stop-on-exit", 'x'},
                   {"capture-range", 'c'},
                   {"capture-range-end"},
                   {"nvtx-capture", 'p'},
                   {"hotkey-capture"},
                   {"command-file"},
                   {"kill"},
                   {"run-as"},
                   {"wait"},
                   {"inherit-environment", 'n'},
                   {"show-output", 'w'},
                   {"help", 'h'}});
    return rules;
  }

  status accept(staged_options options) override {
    options_ = std::move(options);
    traced_ = options_.launch.take("trace", "cuda");
    if (traced_ != "none" && traced_.find("nvtx") == std::string::npos)
      traced_ += ",nvtx";
    // `nsys start` takes this option, but prints nothing.
    const std::string statistics = options_.region.take("stats", "false");
    const std::optional<bool> wanted = detail::parse_switch(statistics);
    if (!wanted)
      return failure{"--stats in --region-args is \"" + statistics + "\", and not true or false"};
    prints_statistics_ = *wanted;
    return {};
  }

  /// It needs neither a GPU nor privileges.
  status try_out(const std::string& /*harmless*/) override { return {}; }

  result<std::vector<std::string>> launch(const std::string& stem) override {
    stem_ = stem;
    session_ = std::string{"phasetrace-"} + detail::random_id(16).c_str();
    std::vector<std::string> words{nsys_.path(), "launch", "--session-new=" + session_, "--wait=primary",
                                   "--trace=" + traced_};
    // Resolving them downloads symbols.
    if (options_.launch.find("resolve-symbols") == nullptr)
      words.emplace_back("--resolve-symbols=false");
    return options_.launch.between(words, {"--"});
  }

  result<std::string> start(const collection& begun) override {
    std::vector<std::string> words{"start", "--session=" + session_, "--force-overwrite=true",
                                   "--output=" + with_percents_doubled(report_of(begun))};
    if (options_.region.find("sample") == nullptr) {
      words.emplace_back("--sample=none");
      if (options_.region.find("cpuctxsw") == nullptr)
        words.emplace_back("--cpuctxsw=none");
    }
    const result<std::string> started = nsys_.run(options_.region.between(words, {}));
    return started ? std::string{} : started;
  }

  status stop(const collection& ended) override {
    const result<std::string> stopped = nsys_.run({"stop", "--session=" + session_});
    if (!stopped)
      return failure{stopped.error()};
    // It can end well without having written it.
    if (os::facts_about(report_of(ended)).size == 0)
      return failure{"`nsys stop` did not write " + report_of(ended) + ": " + as_one_line(*stopped)};
    return {};
  }

  /// The session has usually ended with the command, and then this fails. It must not signal what the command
  /// left running.
  void shut_down() override { nsys_.run({"shutdown", "--session=" + session_, "--kill=none"}); }

  findings finish(const std::vector<collection>& made, const std::function<bool()>& is_hurried) override {
    findings found;
    for (const collection& each : made)
      if (os::facts_about(report_of(each)).size != 0)
        found.reports.push_back(report_of(each));
    if (const std::size_t missing = made.size() - found.reports.size()) {
      found.warnings = {"nsys wrote no report for " + std::to_string(missing) + " of the collections"};
      found.needs_log = true;
    }
    for (const std::string& report : found.reports)
      if (prints_statistics_ && !is_hurried())
        add_statistics(report, found);
    if (!found.reports.empty())
      found.command_to_open = nsys_.command_to_open(found.reports.front(), "nsys-ui", "stats");
    return found;
  }

private:
  std::string report_of(const collection& made) const { return made.path_from(stem_, ".nsys-rep"); }

  void add_statistics(const std::string& report, findings& found) const {
    const result<std::string> tables =
        nsys_.run({"stats", "--quiet", "--force-export=true", "--sqlite=" + scratch_ + "/statistics.sqlite",
                   "--report=nvtx_sum,cuda_api_sum,cuda_gpu_kern_sum,cuda_gpu_mem_time_sum", report});
    if (tables)
      found.printed += report + ":\n" + *tables;
    else
      found.warnings.push_back(tables.error());
  }

  const outside_tool nsys_;
  const std::string scratch_;
  staged_options options_;
  std::string traced_, stem_, session_;
  bool prints_statistics_ = false;
};

} // namespace

std::unique_ptr<tool_driver> make_nsys_driver(driver_setup setup) {
  return std::make_unique<nsys_driver>(std::move(setup));
}

} // namespace phasetrace::cli
