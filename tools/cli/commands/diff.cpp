// phasetrace diff: what became slower or faster, and why.
#include "command_line.hpp"
#include "compare/compare.hpp"
#include "compare/writers.hpp"
#include "inputs.hpp"
#include "output/console.hpp"
#include "page/pages.hpp"
#include "row_options.hpp"

namespace phasetrace::cli {
namespace {

class diff_command final : public subcommand {
public:
  void declare(option_list& options) override {
    declare_inputs(options, paths_, wanted_.reading);
    options.text("--metric", "MEASURE", wanted_.metric, metric_help);
    options.flag("--all-jobs", wanted_.counts_all_jobs, "Count added and removed jobs too");
    options.number("--fail-above", "PERCENT", total_limit_, 1e6,
                   "Exit with 1 if the total is slower by more than this, beyond the noise");
    options.number(
        "--fail-phase-above", "PERCENT", phase_limit_, 1e6,
        fmt::format("The same for any one phase that has {}% of the total", 100 * least_gated_share));
    options.flag("--fail-undecided", fails_undecided_,
                 "Exit with 1 also if noise or a crash leaves that open");
    options.texts("--view", "VIEW,...", views_,
                  "Instead of the summary: tree, flat, subjects, counters, jobs, files, templates, "
                  "functions, headers, build");
    rows_.declare(options);
    options.number("-t,--threshold", "PERCENT", threshold_, 100,
                   "Leave out rows that changed by less of the total");
    options.whole_number("-d,--depth", "N", depth_, 0, 1'000'000'000, "Levels of the tree; 0 for all");
    options.flag("--json", json_, "Print everything as JSON");
    options.flag("--markdown", markdown_, "Print it as markdown, for a pull request");
    options.flag("--html", html_, "Print it as a web page, with a differential flame graph");
  }

  int run() override {
    check_options();
    const detail::name_filter filter = rows_.filter();
    const diff_layout layout = chosen_layout();
    wanted_.in_all_measures = html_;
    result<std::vector<comparison>> all = compare_paths({paths_[0], paths_[1]}, wanted_);
    if (!all)
      throw bad_input{all.error()};
    const comparison& found = all->front();
    for (const std::string& warning : found.warnings)
      warn(warning);
    // Before the filters, which only choose what is shown.
    std::optional<gate_decision> gate;
    if (total_limit_ || phase_limit_)
      gate = check_gate(found, {as_fraction(total_limit_), as_fraction(phase_limit_)});
    for (comparison& each : *all)
      filter_rows(each, filter, as_fraction(threshold_).value_or(0));
    answer(json_       ? diff_as_json(found, gate)
           : html_     ? diff_as_html(*all, paths_[0], paths_[1])
           : markdown_ ? diff_as_markdown(found, layout, gate)
                       : diff_as_text(found, layout));
    return gate ? apply_gate(*gate) : 0;
  }

private:
  static std::optional<double> as_fraction(std::optional<double> percent) {
    return percent ? std::optional{*percent / 100} : std::nullopt;
  }

  void check_options() const {
    if (paths_.size() != 2)
      throw bad_input{"diff takes two paths, BASE and NEW; put the repeated runs of each side in one folder"};
    if (json_ && markdown_)
      throw bad_input{"--json and --markdown cannot be used together"};
    if (html_ && (json_ || markdown_))
      throw bad_input{"--html cannot be used with --json or --markdown"};
    if (html_ && detail::os::is_terminal(detail::os::standard_output))
      throw bad_input{"--html prints a web page; redirect it to a file: >diff.html"};
    if (fails_undecided_ && !total_limit_ && !phase_limit_)
      throw bad_input{"--fail-undecided needs a limit: --fail-above or --fail-phase-above"};
  }

  diff_layout chosen_layout() const {
    diff_layout layout{{}, rows_.layout().top, depth_.value_or(0), rows_.layout().width};
    for (const std::string& typed : split_at_commas(views_)) {
      const result<std::string_view> name = diff_view_named(typed);
      if (!name)
        throw bad_input{name.error()};
      layout.views.push_back(*name);
    }
    if (depth_ && layout.views.empty())
      layout.views.emplace_back("tree");
    if (depth_ && std::find(layout.views.begin(), layout.views.end(), "tree") == layout.views.end())
      throw bad_input{"--depth applies only to --view tree"};
    return layout;
  }

  int apply_gate(const gate_decision& gate) const {
    const bool fails =
        gate.outcome == gate_outcome::failed || (gate.outcome == gate_outcome::undecided && fails_undecided_);
    for (const gate_reason& reason : gate.reasons)
      tell(fails ? "" : "warning: ", reason.before + reason.name + reason.after);
    return fails ? exit_failed_gate : 0;
  }

  std::vector<std::string> paths_, views_;
  compare_options wanted_;
  row_options rows_;
  bool json_ = false, markdown_ = false, html_ = false, fails_undecided_ = false;
  std::optional<double> total_limit_, phase_limit_, threshold_;
  std::optional<std::size_t> depth_;
};

} // namespace

subcommand_entry diff_subcommand() {
  return {"diff", "Compare two paths, BASE and NEW: what became slower, and why",
          "phasetrace diff before after\n"
          "  phasetrace diff before after --metric blocks --fail-above 1 --all-jobs --fail-undecided",
          std::make_unique<diff_command>()};
}

} // namespace phasetrace::cli
