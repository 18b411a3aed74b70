// A comparison for a terminal, for a pull request, and for a program.
#pragma once

#include "compare.hpp"

namespace phasetrace::cli {

/// `top` is the number of rows in each list, or 0 for all.
std::string diff_as_text(const comparison& found, std::size_t top, std::size_t width);
std::string diff_as_markdown(const comparison& found, std::size_t top);
std::string diff_as_json(const comparison& found, std::optional<gate> decision);

/// "+30.1%", and "+25.0% to +35.4%".
std::string format_change(double fraction);
std::string format_interval(const interval& bounds);

// The words that the web page shares with the text.
std::string time_text(double ns);
std::string reason_text(const phase_change& row);
std::vector<std::string> summary_lines(const comparison& found);
std::string range_text(const value_range& range);
std::string fate_text(const job_apart& job);

} // namespace phasetrace::cli
