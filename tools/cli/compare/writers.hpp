// A comparison for a terminal, for a pull request, and for a program.
#pragma once

#include "gate.hpp"
#include "tables.hpp"

namespace phasetrace::cli {

std::string diff_as_text(const comparison& found, const diff_layout& layout);
std::string diff_as_markdown(const comparison& found, const diff_layout& layout,
                             const std::optional<gate_decision>& gate);
std::string diff_as_json(const comparison& found, const std::optional<gate_decision>& gate);

/// "+25.0% to +35.4%".
std::string format_interval(const interval& bounds);
std::string time_text(double ns);

/// Makes a name from the user safe to show.
using quoting = std::string (*)(std::string_view);

/// The caveats, the verdict, and the runs that were left out.
std::vector<std::string> summary_lines(const comparison& found, quoting quote = detail::printable);
std::string text_of(const gate_reason& reason, quoting quote = detail::printable);

} // namespace phasetrace::cli
