// Formatting a table for a terminal: columns of values, then a label that takes the remaining width.
#pragma once

#include <phasetrace/analysis/report/table/table.hpp>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// `brackets` gives "name  (context)  marks", and `sentence` gives "name, in context: marks".
enum class label_style : std::uint8_t { brackets, sentence };

inline constexpr std::size_t narrowest_label = 20;

/// Returns the row's label, shortened to `room` columns. The name is shortened first, and the text around the
/// name only as a last resort.
inline std::string label_of(const table_row& row, std::size_t room, std::size_t width, label_style style,
                            std::string_view link) {
  constexpr std::size_t shortest_text = 8;
  const std::size_t deepest = std::max(width, least_width) / 6,
                    longest_marks = std::max(width, least_width) / 2;
  std::string before =
      row.depth <= deepest ? std::string(2 * row.depth, ' ') : fmt::format("{:>{}} ", row.depth, 2 * deepest);
  before.erase(0, before.size() - std::min(before.size(), room / 2));
  room -= before.size();
  const std::string name = row.omitted != 0 ? fmt::format("and {} more", row.omitted) : row.name;
  const bool is_sentence = style == label_style::sentence;
  std::string after;
  if (!row.context.empty())
    after = is_sentence ? fmt::format(", {} {}", link, fitted(row.context, width / 5))
                        : "  (" + fitted(row.context, width / 4) + ')';
  if (!row.marks.empty())
    after += is_sentence ? ": " + row.marks : "  " + fitted(row.marks, longest_marks);
  const std::size_t after_room = room - std::min({length_of(printable(name)), narrowest_label, room});
  if (length_of(after) > after_room)
    after = after_room >= shortest_text ? fitted(after, after_room) : "";
  return before + fitted(name, room - length_of(after)) + after;
}

/// Returns the heading of column `at`, and then its printable text for each row.
inline std::vector<std::string> column_texts(const report_table& table, std::size_t at) {
  const table_column& shown = table.columns[at];
  const bool is_share_of_last = at != 0 && shown.name == table.columns[at - 1].name + "/%";
  std::vector<std::string> texts{is_share_of_last ? "%" : fitted(shown.name, 32)};
  for (const table_row& row : table.rows) {
    const bool is_blank = at >= row.cells.size() || (row.omitted != 0 && !row.cells[at].value());
    const std::string text = is_blank ? "" : shown.text_of(row.cells[at].value());
    texts.push_back(shown.kind == quantity::text ? printable(text) : fitted(text, 24));
  }
  return texts;
}

/// Returns "" if there are no rows. Drops the last columns if they would leave too little room for the
/// labels, unless `table.keeps_columns` is set.
inline std::string format_table(const report_table& table, std::size_t width, bool colour = false,
                                label_style style = label_style::brackets) {
  if (table.rows.empty())
    return {};
  std::vector<std::string> lines(1 + table.rows.size());
  std::size_t taken = 0;
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    const std::vector<std::string> texts = column_texts(table, at);
    std::size_t widest = 0;
    for (const std::string& text : texts)
      widest = std::max(widest, length_of(text));
    if (at != 0 && !table.keeps_columns && taken + widest + 2 + narrowest_label > width)
      break;
    taken += widest + 2;
    for (std::size_t line = 0; line < lines.size(); ++line)
      lines[line].append(widest - length_of(texts[line]), ' ').append(texts[line]).append("  ");
  }
  const std::size_t room = std::max(width, taken + narrowest_label) - taken;
  std::string text =
      '\n' + emphasised(lines[0] + fitted(table.title, room), emphasis::heading, colour) + '\n';
  for (std::size_t at = 0; at < table.rows.size(); ++at) {
    const table_row& row = table.rows[at];
    const emphasis how = row.omitted != 0    ? emphasis::faint
                         : row.share >= 0.25 ? emphasis::hot
                         : row.share >= 0.1  ? emphasis::warm
                                             : emphasis::none;
    text += emphasised(lines[at + 1] + label_of(row, room, width, style, table.link), how, colour) + '\n';
  }
  return text;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
