// A comparison for a terminal, for a pull request, and for a program.
#pragma once

#include "compare.hpp"

#include <phasetrace/analysis/report/table/table.hpp>

namespace phasetrace::cli {

/// `top` is the number of rows in each list, or 0 for all.
std::string diff_as_text(const comparison& found, std::size_t top, std::size_t width);
std::string diff_as_markdown(const comparison& found, std::size_t top);
std::string diff_as_json(const comparison& found, std::optional<gate> decision);

/// "+25.0% to +35.4%".
std::string format_interval(const interval& bounds);

// What the web page shares with the text.
std::string time_text(double ns);
std::vector<std::string> summary_lines(const comparison& found);
/// The columns are self time, change, interval, base, new and verdict. Each row's marks give the cause.
detail::report_table change_table(std::string title, const std::vector<phase_change>& changes,
                                  std::size_t top);
detail::report_table count_table(const comparison& found, std::size_t top);
detail::report_table job_table(const comparison& found, std::size_t top);

} // namespace phasetrace::cli
