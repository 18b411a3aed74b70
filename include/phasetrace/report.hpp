// What `phasetrace report` and `phasetrace where` print, for use inside a program.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/json_report.hpp>
#include <phasetrace/analysis/report/text_report.hpp>
#include <phasetrace/analysis/report/views/catalogue.hpp>
#include <phasetrace/analysis/report/where_text.hpp>
#include <phasetrace/platform/programs.hpp>
#include <phasetrace/support/settings.hpp>

#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The costliest phases and subjects, the call tree, the bus events, and whatever was left open or lost.
/// Control characters in users' text are escaped, so the result is safe to show on a terminal.
inline std::string format_report(const profile& all, const report_options& options = {}) {
  return detail::text_report{all, options}.format();
}

/// Formats one view: "tree", "flat", "subjects", "counters", "events", "samples", or a view whose data only
/// the command reads. It fails if there is no such view, if the options name a metric or attribute that the
/// profile lacks, or if they hold an invalid regular expression.
inline result<std::string> format_view(const profile& all, std::string_view view,
                                       const view_options& options = {}) {
  const result<detail::view_content> content = detail::build_view(all, view, options);
  if (!content)
    return failure{content.error()};
  return detail::format_content(*content, std::max(options.width, detail::least_width), options.colour);
}

/// The whole profile, with no list cut short.
inline std::string format_json_report(const profile& all) {
  std::string text;
  {
    detail::output out{text};
    detail::json_report{out}.write_report(all);
  }
  return text;
}

/// Each process's state and open phases.
inline std::string format_where(const profile& all, const report_options& options = {}) {
  return detail::describe_all_whereabouts(all, std::max(options.width, detail::least_width));
}

namespace detail {

/// The defaults, with the width and the colours of the terminal if `descriptor` is one.
inline report_options report_options_for(int descriptor) noexcept {
  report_options options;
  if (const std::size_t columns = os::size_of_terminal(descriptor).columns)
    options.width = columns;
  options.colour = os::is_terminal(descriptor) && os::environment_variable("NO_COLOR").empty() &&
                   text_setting("TERM") != "dumb";
  return options;
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
