// phasetrace diff: what became slower or faster, and why.
#include "command_line.hpp"
#include "compare/compare.hpp"
#include "compare/writers.hpp"
#include "output/console.hpp"
#include "page/pages.hpp"

#include <phasetrace/report.hpp>

namespace phasetrace::cli {
namespace {

constexpr int exit_failed_gate = 1;

class diff_command final : public subcommand {
public:
  void declare(option_list& options) override {
    options.paths(paths_);
    options.flag("--json", json_, "Print everything as JSON");
    options.flag("--markdown", markdown_, "Print it as markdown, for a pull request");
    options.flag("--html", html_, "Print it as a web page, with a differential flame graph");
    options.number("--fail-above", "PERCENT", limit_, 1e6,
                   "Exit with 1 if the total is slower by more than this, beyond the noise");
    options.whole_number("--top", "N", top_, 0, 1'000'000'000, "Rows in each list; 0 for all (default 10)");
  }

  int run() override {
    if (paths_.size() != 2)
      throw bad_input{"diff takes two paths, BASE and NEW; put the repeated runs of each side in one folder"};
    if (json_ && markdown_)
      throw bad_input{"--json and --markdown cannot be used together"};
    if (html_ && (json_ || markdown_))
      throw bad_input{"--html cannot be used with --json or --markdown"};
    if (html_ && detail::os::is_terminal(detail::os::standard_output))
      throw bad_input{"--html prints a web page; redirect it to a file: >diff.html"};
    const result<comparison> found = compare_paths(paths_[0], paths_[1]);
    if (!found)
      throw bad_input{found.error()};
    for (const std::string& warning : found->warnings)
      warn(warning);
    const report_options options = detail::report_options_for(detail::os::standard_output);
    const std::size_t top = top_.value_or(options.top);
    const std::optional<gate> decision =
        limit_ ? std::optional{check_gate(*found, *limit_ / 100)} : std::nullopt;
    answer(json_       ? diff_as_json(*found, decision)
           : html_     ? diff_as_html(*found, paths_[0], paths_[1])
           : markdown_ ? diff_as_markdown(*found, top)
                       : diff_as_text(*found, top, options.width));
    return decision ? apply_gate(*found, *decision) : 0;
  }

private:
  int apply_gate(const comparison& found, gate decision) const {
    const std::optional<interval>& bounds = found.total.bounds;
    if (decision == gate::failed) {
      tell("", fmt::format("the total changed by {}, which is above the limit of {}%",
                           format_interval(*bounds), *limit_));
      return exit_failed_gate;
    }
    if (decision == gate::undecided)
      warn(fmt::format("inconclusive whether the total is more than {}% slower: {}", *limit_,
                       !found.advice.empty() ? found.advice[0]
                       : bounds && bounds->high > *limit_ / 100
                           ? "it changed by " + format_interval(*bounds) + "; more runs would narrow that"
                           : "see the jobs set apart"));
    return 0;
  }

  std::vector<std::string> paths_;
  bool json_ = false, markdown_ = false, html_ = false;
  std::optional<double> limit_;
  std::optional<std::size_t> top_;
};

} // namespace

subcommand_entry diff_subcommand() {
  return {"diff", "Compare two paths, BASE and NEW: what became slower, and why",
          "phasetrace diff before after --fail-above 5", std::make_unique<diff_command>()};
}

} // namespace phasetrace::cli
