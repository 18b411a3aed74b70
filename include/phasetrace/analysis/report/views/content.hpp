// What a view gives: tables and remarks, which are then written as text or as JSON.
#pragma once

#include <phasetrace/analysis/report/text/json_writer.hpp>
#include <phasetrace/analysis/report/text/text_table.hpp>
#include <phasetrace/analysis/report/views/figure.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct view_row {
  /// Users' text. The context is what the name belongs to, such as a subject's phase.
  std::string name, context = {};
  /// Text in them points into the profile.
  std::vector<cell> cells = {};
  std::size_t depth = 0;
  /// Ours: "[incomplete]".
  std::string marks = {};
  /// If not 0, the row stands for this many that are not shown.
  std::size_t omitted = 0;
  /// Of the whole, as a fraction; it decides the colour.
  double share = 0;
};

inline view_row omitted_rows(std::size_t count, std::size_t depth) { return {{}, {}, {}, depth, {}, count}; }

struct view_column {
  std::string name;
  quantity kind = quantity::plain;
};

struct view_table {
  std::string title;
  std::vector<view_column> columns;
  std::vector<view_row> rows = {};
  /// The user chose the columns, so a narrow terminal drops none.
  bool keeps_columns = false;
};

struct view_content {
  std::vector<view_table> tables;
  /// Sentences, which may hold users' text.
  std::vector<std::string> remarks;
};

inline table_row text_row_of(const view_row& row, const view_table& table, std::size_t width) {
  table_row shown{{}, row.omitted != 0 ? fmt::format("and {} more", row.omitted) : row.name};
  for (std::size_t i = 0; i < row.cells.size(); ++i)
    shown.figures.push_back(row.cells[i]       ? fitted(format_cell(*row.cells[i], table.columns[i].kind), 24)
                            : row.omitted != 0 ? ""
                                               : "-");
  const std::size_t deepest_indent = width / 6;
  shown.before = row.depth <= deepest_indent ? std::string(2 * row.depth, ' ')
                                             : fmt::format("{:>{}} ", row.depth, 2 * deepest_indent);
  shown.after = (row.context.empty() ? "" : "  (" + fitted(row.context, width / 4) + ')') +
                (row.marks.empty() ? "" : "  " + fitted(row.marks, width / 2));
  shown.style = row.omitted != 0    ? emphasis::faint
                : row.share >= 0.25 ? emphasis::hot
                : row.share >= 0.1  ? emphasis::warm
                                    : emphasis::none;
  return shown;
}

inline std::string format_table(const view_table& table, std::size_t width, bool colour) {
  table_row headings{{}, table.title};
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const bool is_share_of_last = i != 0 && table.columns[i].name == table.columns[i - 1].name + "/%";
    headings.figures.push_back(is_share_of_last ? "%" : fitted(table.columns[i].name, 32));
  }
  text_table text{headings};
  for (const view_row& row : table.rows)
    text.add(text_row_of(row, table, width));
  return text.format(width, colour, table.keeps_columns ? table.columns.size() : 1);
}

inline std::string format_content(const view_content& content, std::size_t width, bool colour) {
  std::string text;
  for (const view_table& table : content.tables)
    text += format_table(table, width, colour);
  text += content.remarks.empty() ? "" : "\n";
  for (const std::string& remark : content.remarks)
    text += wrapped(printable(remark), width);
  return text;
}

/// As members of the open object.
inline void write_content(const view_content& content, json_writer& json) {
  json.key("tables").objects(content.tables, [&](const view_table& table) {
    json.field("title", table.title).key("rows").objects(table.rows, [&](const view_row& row) {
      json.field("name", row.name).field("context", row.context);
      json.field("depth", row.depth).field("omitted", row.omitted).key("values").object([&] {
        for (std::size_t i = 0; i < row.cells.size(); ++i)
          if (row.cells[i])
            json.text_key(table.columns[i].name).value(*row.cells[i]);
      });
    });
  });
  json.key("remarks").array([&] {
    for (const std::string& remark : content.remarks)
      json.value(remark);
  });
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
