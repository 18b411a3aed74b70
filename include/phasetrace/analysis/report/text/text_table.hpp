// A table with columns of figures, and then a label that takes the width that is left.
#pragma once

#include <phasetrace/analysis/report/text/terminal_text.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct table_row {
  /// Printable already.
  std::vector<std::string> figures;
  /// The user's text: escaped, and shortened to fit.
  std::string label;
  /// Put before and after the label. They are printable already, and are shortened only as a last resort.
  std::string before = {}, after = {};
  emphasis style = emphasis::none;
};

class text_table {
public:
  explicit text_table(table_row headings) {
    headings.style = emphasis::heading;
    add(std::move(headings));
  }

  void add(table_row row) {
    widths_.resize(std::max(widths_.size(), row.figures.size()));
    for (std::size_t i = 0; i < row.figures.size(); ++i)
      widths_[i] = std::max(widths_[i], length_of(row.figures[i]));
    rows_.push_back(std::move(row));
  }

  /// Nothing if it has only its headings. Where the labels would have no room, it drops the last columns, but
  /// keeps the first `needed_columns`.
  std::string format(std::size_t width, bool colour = false, std::size_t needed_columns = 1) const {
    std::size_t columns = 0, taken = 0;
    while (columns < widths_.size() &&
           (columns < needed_columns || taken + widths_[columns] + 2 + narrowest_label <= width))
      taken += widths_[columns++] + 2;
    std::string text;
    for (const table_row& row : rows_) {
      std::string line;
      for (std::size_t i = 0; i < columns; ++i) {
        const std::string_view figure = i < row.figures.size() ? std::string_view{row.figures[i]} : "";
        line.append(widths_[i] - length_of(figure), ' ').append(figure).append("  ");
      }
      line += label_of(row, std::max(width, taken + narrowest_label) - taken);
      text += emphasised(line, row.style, colour) + '\n';
    }
    return rows_.size() > 1 ? '\n' + text : std::string{};
  }

private:
  static constexpr std::size_t narrowest_label = 20, shortest_text = 8;

  static std::string label_of(const table_row& row, std::size_t room) {
    const std::string before = row.before.substr(row.before.size() - std::min(row.before.size(), room / 2));
    room -= before.size();
    const std::size_t kept = std::min({length_of(printable(row.label)), narrowest_label, room});
    const std::size_t after_room = room - kept;
    const std::string after = length_of(row.after) <= after_room ? row.after
                              : after_room >= shortest_text      ? fitted(row.after, after_room)
                                                                 : "";
    return before + fitted(row.label, room - length_of(after)) + after;
  }

  std::vector<table_row> rows_;
  std::vector<std::size_t> widths_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
