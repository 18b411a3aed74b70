// A table as JSON.
#pragma once

#include <phasetrace/analysis/report/table/table.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Writes members into the JSON object that the caller has opened.
inline void write_table(const report_table& table, json_writer& json) {
  json.field("title", table.title).key("rows").objects(table.rows, [&](const table_row& row) {
    json.field("name", row.name).field("context", row.context);
    json.field("depth", row.depth).field("omitted", row.omitted).key("values").object([&] {
      for (std::size_t i = 0; i < row.cells.size(); ++i)
        if (const cell value = row.cells[i].value())
          json.text_key(table.columns[i].name).value(*value);
    });
  });
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
