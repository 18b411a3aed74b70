// phasetrace scaling: which phases grow faster than their input.
#include "command_line.hpp"
#include "inputs.hpp"
#include "output/console.hpp"
#include "row_options.hpp"
#include "scaling/collector.hpp"
#include "scaling/writers.hpp"

#include <phasetrace/report.hpp>

namespace phasetrace::cli {
namespace {

class scaling_command final : public subcommand {
public:
  void declare(option_list& options) override {
    declare_inputs(options, paths_, chosen_);
    options.text("--metric", "MEASURE", metric_, metric_help);
    options.number("--fail-above", "EXPONENT", limit_, 100, "Exit with 1 if a phase grows faster than this");
    options.flag("--json", json_, "Print everything as JSON, with each point and curve");
    rows_.declare(options);
  }

  int run() override {
    const detail::name_filter filter = rows_.filter();
    result<build_growth> found = measure_growth(listed_aloud(paths_, chosen_), metric_);
    if (!found)
      throw bad_input{found.error()};
    for (const std::string& warning : found->warnings)
      warn(warning);
    std::vector<phase_growth>& phases = found->phases;
    const bool has_sizes = !phases.empty();
    phases.erase(
        std::remove_if(phases.begin(), phases.end(),
                       [&](const phase_growth& each) { return !filter.admits({std::string{each.name}}); }),
        phases.end());
    if (has_sizes && phases.empty())
      throw bad_input{"no phase that gave a size matches --include and --exclude"};
    for (const phase_growth& phase : phases)
      if (phase.unfinished)
        warn(found->warnings.emplace_back(
            fmt::format("{} never ended on {} (size {:.0f}), which the fit leaves out", phase.name,
                        phase.unfinished->subject, phase.unfinished->size)));
    const report_options layout = rows_.layout();
    answer(json_ ? scaling_as_json(*found) : scaling_as_text(*found, layout.top, layout.width));
    return limit_ ? apply_gate(phases) : 0;
  }

private:
  /// A gate that could check nothing fails, or a test that lost its sizes would pass for ever.
  int apply_gate(const std::vector<phase_growth>& phases) const {
    bool has_failed = false, has_checked = false;
    for (const phase_growth& phase : phases) {
      has_checked |= phase.fit.has_value();
      if (phase.unfinished) {
        has_failed = true;
        tell("", fmt::format("{} cannot be held to the limit, since it did not always end", phase.name));
      } else if (!phase.fit) {
        warn(fmt::format("{} is not checked: {}", phase.name, describe_growth(phase)));
      } else if (phase.fit->exponential || (phase.fit->low > *limit_ && !phase.fit->is_doubtful)) {
        has_failed = true;
        tell("", fmt::format("{} is above the limit of {}: {}", phase.name, *limit_, describe_growth(phase)));
      } else if (phase.fit->curve.exponent() > *limit_ + 0.005 || phase.fit->high > *limit_ + 0.5) {
        warn(fmt::format("{} may be above the limit of {}: {}", phase.name, *limit_, describe_growth(phase)));
      }
    }
    if (!has_checked)
      tell("", "no phase could be fitted, so the limit could not be checked");
    return has_failed || !has_checked ? exit_failed_gate : 0;
  }

  std::vector<std::string> paths_;
  input_options chosen_;
  std::string metric_;
  std::optional<double> limit_;
  bool json_ = false;
  row_options rows_;
};

} // namespace

subcommand_entry scaling_subcommand() {
  return {"scaling", "Find the phases that grow faster than their input",
          "phasetrace scaling prof\n"
          "  phasetrace scaling prof --metric blocks --include '^parse$' --fail-above 1.1",
          std::make_unique<scaling_command>()};
}

} // namespace phasetrace::cli
