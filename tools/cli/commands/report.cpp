// phasetrace report: where the time went.
#include "command_line.hpp"
#include "inputs.hpp"
#include "output/console.hpp"
#include "row_options.hpp"

#include <phasetrace/report.hpp>

#include <algorithm>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

class report_command final : public subcommand {
public:
  void declare(option_list& options) override {
    options.texts("--view", "VIEW,...", views_,
                  "Instead of the summary: " + detail::names_in(detail::report_views));
    options.flag("-l,--list-metrics", lists_metrics_, "List the metrics of each view");
    options.texts("-m,--metrics", "METRIC,...", chosen_.metrics,
                  "The columns, such as self/ms,total/mean,count/%");
    options.text("-s,--sort", "METRIC", chosen_.sort,
                 "Largest first, or by name (default: the first column)");
    options.flag("--reverse", chosen_.reverse, "Sort the other way");
    rows_.declare(options);
    options.number("-t,--threshold", "PERCENT", chosen_.threshold_percent, 100,
                   "Leave out rows with a smaller share (default 1 in a tree)");
    options.whole_number("-d,--depth", "N", depth_, 0, 1'000'000'000, "Levels of the tree; 0 for all");
    options.text("--group-by", "ATTRIBUTE", chosen_.group_by, "Split events by this attribute's value");
    options.flag("--json", json_, "Print everything as JSON");
    inputs_.declare(options);
  }

  int run() override {
    prepare();
    profile all = inputs_.load_measured(reading::samples_with_lines);
    if (lists_metrics_) {
      answer(detail::describe_metrics(all, layout_.width));
      return 0;
    }
    const std::vector<detail::view_content> contents = build_views(all);
    answer(json_            ? as_json(all, contents)
           : views_.empty() ? format_report(all, layout_)
                            : as_text(all, contents));
    return 0;
  }

private:
  /// Checks what can be checked before the recordings are read, which may take long.
  void prepare() {
    if (lists_metrics_ && json_)
      throw bad_input{"--list-metrics and --json cannot be used together"};
    rows_.filter();
    chosen_.metrics = split_at_commas(chosen_.metrics);
    chosen_.depth = depth_.value_or(0);
    choose_views();

    layout_ = rows_.layout();
    layout_.threshold_percent = chosen_.threshold_percent.value_or(layout_.threshold_percent);
    // The command's line and the next prompt stay in sight.
    constexpr std::size_t usual_height = 40, prompts = 2;
    const std::size_t rows = os::size_of_terminal(os::standard_output).rows;
    if (!chosen_.top && !chosen_.threshold_percent)
      layout_.height = rows > prompts ? rows - prompts : usual_height;
    if (json_) {
      chosen_.top = chosen_.top.value_or(0);
      chosen_.threshold_percent = chosen_.threshold_percent.value_or(0);
    }
  }

  /// An option that the summary has no use for implies the view that has.
  void choose_views() {
    for (const std::string& name : split_at_commas(std::exchange(views_, {}))) {
      const auto view = detail::find_named<detail::report_view>(detail::report_views, "view", name);
      if (!view)
        throw bad_input{view.error()};
      if (std::find(views_.begin(), views_.end(), view->name) == views_.end())
        views_.emplace_back(view->name);
    }
    const bool were_named = !views_.empty();
    const auto require = [&](const std::string& view, const std::string& option) {
      if (!were_named)
        views_.push_back(view);
      else if (std::find(views_.begin(), views_.end(), view) == views_.end())
        throw bad_input{option + " applies only to --view " + view};
    };
    if (depth_)
      require("tree", "--depth");
    if (!chosen_.group_by.empty())
      require("events", "--group-by");
    const bool selects = !chosen_.metrics.empty() || !chosen_.sort.empty() || chosen_.reverse ||
                         !chosen_.include.empty() || !chosen_.exclude.empty();
    if (views_.empty() && (selects || (json_ && !inputs_.is_in_wall_time())))
      views_.emplace_back("flat");
    if (!inputs_.is_in_wall_time() && std::find(views_.begin(), views_.end(), "samples") != views_.end())
      throw bad_input{"--view samples shows CPU time, and cannot follow --metric"};
  }

  std::vector<detail::view_content> build_views(profile& all) const {
    progress shown;
    show_timeline_progress(all, shown);
    std::vector<detail::view_content> contents;
    for (const std::string& name : views_) {
      result<detail::view_content> content = detail::build_view(all, name, chosen_);
      if (!content)
        throw bad_input{"--view " + name + ": " + content.error()};
      contents.push_back(std::move(*content));
    }
    return contents;
  }

  std::string as_text(const profile& all, const std::vector<detail::view_content>& contents) const {
    const detail::text_report report{all, layout_};
    std::string text = report.failures() + report.headline() + report.coverage();
    for (const detail::view_content& content : contents)
      text += detail::format_content(content, layout_.width, layout_.colour);
    const std::string caveats = report.caveats();
    return caveats.empty() ? text : text + '\n' + caveats;
  }

  std::string as_json(const profile& all, const std::vector<detail::view_content>& contents) const {
    std::string text;
    detail::output out{text};
    // Keys that end in _ns are wall time whatever the measure, which only the views follow.
    const profile in_wall_time =
        all.measure.is_wall() ? profile{} : inputs_.load(reading::samples_with_lines);
    detail::json_report{out}.write_report(
        all.measure.is_wall() ? all : in_wall_time, [&](detail::json_writer& json) {
          json.field("metric", all.measure.name);
          json.key("views").object([&] {
            for (std::size_t i = 0; i < views_.size(); ++i)
              json.text_key(views_[i]).object([&] { detail::write_content(contents[i], json); });
          });
        });
    out.flush();
    return text;
  }

  inputs inputs_;
  std::vector<std::string> views_;
  row_options rows_;
  view_options& chosen_ = rows_.chosen;
  report_options layout_;
  bool json_ = false, lists_metrics_ = false;
  std::optional<std::size_t> depth_;
};

} // namespace

subcommand_entry report_subcommand() {
  return {"report", "Show where the time went",
          "phasetrace report prof\n"
          "  phasetrace report prof --latest --view tree --include Loop --metrics total/ms,total/mean\n"
          "  phasetrace report prof --view events --group-by reason",
          std::make_unique<report_command>()};
}

} // namespace phasetrace::cli
