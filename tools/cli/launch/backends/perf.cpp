// Linux perf: one `perf record` that starts disabled, and is switched on and off through its control FIFO.
//
// perf learns of new processes and libraries from an event of its own, `dummy`. A plain `disable` stops that
// too, and what starts before the next `enable` has no names. So the other events are disabled one by one.
#include "driver.hpp"
#include "launch/os/control_pipes.hpp"

#include <phasetrace/support/parse.hpp>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

/// From a line such as "    -c, --count <n>       event period to sample".
std::optional<tool_option> perf_option_in(std::string_view line) {
  tool_option option{"", 0, value_use::none};
  if (detail::starts_with(line, "    -") && line.size() > 5) {
    option.letter = line[5];
    if (line.substr(6, 4) != ", --") {
      option.name = {option.letter};
      return option;
    }
  } else if (!detail::starts_with(line, "        --")) {
    return std::nullopt;
  }
  line.remove_prefix(10);
  option.name = line.substr(0, line.find_first_of(" ["));
  line.remove_prefix(option.name.size());
  option.value = detail::starts_with(line, "[")    ? value_use::attached_only
                 : detail::starts_with(line, " <") ? value_use::required
                                                   : value_use::none;
  return option;
}

class perf_driver final : public tool_driver {
public:
  explicit perf_driver(driver_setup setup)
      : perf_{std::move(setup.tool)}, scratch_{std::move(setup.scratch)} {}

  result<std::string> check_version() const override {
    if (perf_.version() < tool_version{5, 10, 0})
      return failure{perf_.title() + " is too old: its control FIFO came with 5.10"};
    return std::string{};
  }

  result<option_rules> read_rules() const override {
    const result<std::string> help = perf_.help({"record", "-h"});
    if (!help)
      return failure{help.error()};
    option_rules rules;
    for (std::string_view lines = *help; !lines.empty();)
      if (const std::optional<tool_option> option = perf_option_in(detail::take_item(lines, '\n')))
        rules.add(*option);
    rules.reserve({{"output", 'o'},
                   {"delay", 'D'},
                   {"control"},
                   {"pid", 'p'},
                   {"tid", 't'},
                   {"uid", 'u'},
                   {"no-inherit", 'i'},
                   {"dry-run"},
                   {"timestamp-filename"},
                   {"switch-output"},
                   {"switch-output-event"},
                   {"switch-max-files"},
                   {"help", 'h'}});
    return rules;
  }

  status accept(staged_options options) override {
    options_ = std::move(options.launch);
    if (!options.region.between({}, {}).empty())
      return failure{"perf takes no --region-args"};
    return {};
  }

  status try_out(const std::string& harmless) override {
    const std::string trial = scratch_ + "/trial";
    const result<std::string> ran =
        perf_.run(options_.between({"record", "-N", "-o", trial, "--no-bpf-event"}, {"--", harmless}));
    if (!ran)
      return failure{ran.error()};
    events_ = events_in(trial);
    return {};
  }

  result<std::vector<std::string>> launch(const std::string& stem) override {
    report_ = stem + ".data";
    const std::string commands = scratch_ + "/commands", answers = scratch_ + "/answers";
    if (const status made = pipes_.create(commands, answers); !made)
      return failure{made.error()};
    // -N keeps it from copying every binary into the home folder. Watching BPF delays its end by a second.
    return options_.between({perf_.path(), "record", "-N", "--no-bpf-event", "-D", "-1", "--control",
                             "fifo:" + commands + ',' + answers, "-o", report_},
                            {"--"});
  }

  result<std::string> start(const collection& begun) override {
    // An event that perf chose itself has no name until it is listed, and `disable` would not find it.
    status done = begun.number == 1 && events_ ? order("evlist") : status{};
    if (done)
      done = order("enable");
    if (!done)
      return failure{done.error()};
    return std::string{};
  }

  status stop(const collection& /*ended*/) override {
    if (!events_)
      return order("disable");
    for (const std::string& event : *events_)
      if (status disabled = order("disable " + event); !disabled)
        return disabled;
    return {};
  }

  findings finish(const std::vector<collection>& made, const std::function<bool()>& /*is_hurried*/) override {
    findings found;
    if (made.empty()) {
      os::remove_file(report_);
    } else if (os::facts_about(report_).size == 0) {
      found.warnings = {"perf did not write " + report_};
      found.needs_log = true;
    } else {
      found.reports = {report_};
      found.command_to_open = perf_.command_to_open(report_, "", "report -i");
      if (!events_ && made.size() > 1)
        found.warnings = {"perf shows [unknown] for the programs and libraries that were loaded between two "
                          "collections: " +
                          events_.error()};
    }
    return found;
  }

private:
  /// The names of the events that take samples, or why they cannot be disabled by name.
  result<std::vector<std::string>> events_in(const std::string& report) const {
    constexpr std::size_t longest_name = 55; // perf reads 63 bytes of an order.
    if (perf_.version() < tool_version{5, 12, 0})
      return failure{perf_.title() + " cannot disable a single event, which came with 5.12"};
    const result<std::string> listed = perf_.run({"evlist", "-i", report});
    if (!listed)
      return failure{listed.error()};
    std::vector<std::string> events;
    for (std::string_view lines = *listed; !lines.empty();) {
      const std::string name{detail::take_item(lines, '\n')};
      if (name.empty() || name[0] == '#' || name.substr(0, name.find(':')) == "dummy")
        continue;
      if (name.size() > longest_name)
        return failure{"give the event " + name + " a shorter name, with its term name="};
      events.push_back(name);
    }
    if (events.empty())
      return failure{"`perf evlist` listed no event"};
    return events;
  }

  status order(const std::string& command) {
    if (!pipes_.ask(command + '\n', perf_.patience_seconds()))
      return failure{"perf did not answer \"" + command + "\" in " +
                     std::to_string(perf_.patience_seconds()) + " s"};
    return {};
  }

  const outside_tool perf_;
  const std::string scratch_;
  given_options options_;
  result<std::vector<std::string>> events_ = failure{"there was no trial run"};
  std::string report_;
  control_pipes pipes_;
};

} // namespace

std::unique_ptr<tool_driver> make_perf_driver(driver_setup setup) {
  return std::make_unique<perf_driver>(std::move(setup));
}

} // namespace phasetrace::cli
