// A table as Markdown.
#pragma once

#include <phasetrace/analysis/report/table/table.hpp>

namespace phasetrace::cli {

/// Puts the text in a code span, so that no name becomes markup, a link or a mention.
inline std::string as_code(std::string_view text, std::size_t width = 100) {
  std::string code, fence = "`";
  for (const char each : detail::fitted(text, width))
    code += each == '|' ? std::string{"\\|"} : std::string{each};
  while (code.find(fence) != std::string::npos)
    fence += '`';
  const char* space = fence.size() > 1 || code.empty() || code.back() == '\\' ? " " : "";
  return fence + space + code + space + fence;
}

/// Returns an empty text if there are no rows. Only names and contexts are escaped, so no cell may hold
/// users' text.
inline std::string markdown_of(const detail::report_table& table) {
  std::string text = "\n| " + table.title, rule = "|---|";
  for (const detail::table_column& column : table.columns) {
    text += " | " + column.name;
    rule += "--:|";
  }
  text += " | |\n" + rule + "---|\n";
  for (const detail::table_row& row : table.rows) {
    if (row.omitted != 0)
      return text + fmt::format("\nand {} more\n", row.omitted);
    text += "| " + as_code(row.name) +
            (row.context.empty() ? "" : ' ' + std::string{table.link} + ' ' + as_code(row.context));
    for (std::size_t at = 0; at < row.cells.size(); ++at)
      text += " | " + table.columns[at].text_of(row.cells[at].value());
    text += " | " + row.marks + " |\n";
  }
  return table.rows.empty() ? "" : text;
}

} // namespace phasetrace::cli
