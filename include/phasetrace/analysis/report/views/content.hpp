// The result of a view: tables and remarks, which are then written as text or as JSON.
#pragma once

#include <phasetrace/analysis/report/table/json.hpp>
#include <phasetrace/analysis/report/table/terminal.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct view_content {
  std::vector<report_table> tables;
  /// Sentences, which may contain users' text.
  std::vector<std::string> remarks;
};

inline std::string format_content(const view_content& content, std::size_t width, bool colour) {
  std::string text;
  for (const report_table& table : content.tables)
    text += format_table(table, width, colour);
  text += content.remarks.empty() ? "" : "\n";
  for (const std::string& remark : content.remarks)
    text += wrapped(printable(remark), width);
  return text;
}

/// Writes members into the JSON object that the caller has opened.
inline void write_content(const view_content& content, json_writer& json) {
  json.key("tables").objects(content.tables, [&](const report_table& table) { write_table(table, json); });
  json.key("remarks").array([&] {
    for (const std::string& remark : content.remarks)
      json.value(remark);
  });
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
