// The lists of a comparison as tables, for the text, the markdown and the page.
#pragma once

#include "comparison.hpp"

#include <phasetrace/analysis/report/views/selection.hpp>

namespace phasetrace::cli {

/// What a user asked to see.
struct diff_layout {
  /// Names from `diff_view_named`. If there are none, the summary chooses.
  std::vector<std::string_view> views;
  /// Rows in each list, and levels of the tree; 0 for all.
  std::size_t top = 10, depth = 0;
  std::size_t width = 100;
};

/// The canonical name of the view that the user typed. The names are the same as in `report`.
result<std::string_view> diff_view_named(std::string_view typed);

/// Removes the rows that `filter` does not admit, and those that changed by less than this fraction of the
/// base's total.
void filter_rows(comparison& found, const detail::name_filter& filter, double least_share);

std::vector<detail::report_table> tables_of(const comparison& found, const diff_layout& layout);

/// The columns are the change in amount and as a fraction, interval, base, new and verdict. Each row's marks
/// give the cause. `rows` is one of the lists of `found`.
detail::report_table change_table(const comparison& found, const std::vector<row_change>& rows,
                                  std::string title, std::size_t top);
detail::report_table count_table(const comparison& found, std::size_t top);
detail::report_table job_table(const comparison& found, std::size_t top);

} // namespace phasetrace::cli
