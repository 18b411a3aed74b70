// The options that choose and lay out rows, which `report`, `diff` and `scaling` share.
#pragma once

#include "command_line.hpp"

#include <phasetrace/report.hpp>

namespace phasetrace::cli {

class row_options {
public:
  /// The options fill its `include`, `exclude` and `top`.
  view_options chosen;

  void declare(option_list& options) {
    options.texts("-i,--include", "REGEX", chosen.include, "Only rows that match");
    options.texts("-e,--exclude", "REGEX", chosen.exclude, "No rows that match");
    options.whole_number("--top", "N", chosen.top, 0, 1'000'000'000, "Rows in each list; 0 for all");
    options.whole_number("--width", "COLUMNS", width_, 0, 100'000, "Default: the terminal's, or 100");
  }

  /// Throws `bad_input` for a bad regular expression.
  detail::name_filter filter() const {
    const result<detail::name_filter> compiled = detail::name_filter::compile(chosen);
    if (!compiled)
      throw bad_input{compiled.error()};
    return *compiled;
  }

  /// For standard output.
  report_options layout() const {
    report_options made = detail::report_options_for(detail::os::standard_output);
    made.width = std::max(width_.value_or(made.width), detail::least_width);
    made.top = chosen.top.value_or(made.top);
    return made;
  }

private:
  std::optional<std::size_t> width_;
};

} // namespace phasetrace::cli
