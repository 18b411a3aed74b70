#include "page_writer.hpp"

#include <phasetrace/analysis/report/text/terminal_text.hpp>

namespace phasetrace::cli {

/// The page without its data. The build makes it from the files in web/.
extern const unsigned char page_shell[];

namespace {

constexpr std::size_t most_data_bytes = 9'000'000, longest_name = 500, longest_line = 2000, most_lines = 200;
constexpr unsigned most_halvings = 16;

/// Only "</" can end a script element, and only "<!" can change where it ends. JSON has neither outside a
/// text.
std::string safe_in_script(std::string_view json) {
  std::string safe;
  safe.reserve(json.size());
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '<' && (json[at + 1] == '/' || json[at + 1] == '!'))
      safe += "\\u003c";
    else
      safe += json[at];
  }
  return safe;
}

std::string data_of(const std::function<void(page_writer&)>& fill, unsigned halvings) {
  std::string text;
  detail::output out{text};
  page_writer page{out, halvings};
  page.json.object([&] {
    fill(page);
    page.names();
  });
  out.flush();
  return safe_in_script(text);
}

} // namespace

void page_writer::name(std::string_view text) {
  const auto [place, is_new] = places_.try_emplace(std::string{text}, names_.size());
  if (is_new)
    names_.push_back(&place->first);
  json.value(place->second);
}

void page_writer::number(double value) {
  if (std::abs(value) >= 1e7 || !std::isfinite(value))
    json.value(std::round(value));
  else
    json.raw(fmt::format("{:.7g}", value));
}

void page_writer::summary(const page_summary& given) {
  json.key("summary").object([&] {
    json.field("title", detail::fitted(given.title, longest_name)).field("finding", given.finding);
    json.key("figures").objects(given.figures, [&](const auto& figure) {
      json.field("label", figure.first).field("value", figure.second);
    });
    lines("alerts", given.alerts);
    lines("notes", given.notes);
  });
}

void page_writer::tables(const std::vector<page_table>& given) {
  json.key("tables").objects(given, [&](const page_table& table) {
    json.field("tab", table.tab).field("title", table.title).field("featured", table.is_featured);
    json.key("columns").objects(table.columns, [&](const page_column& column) {
      json.field("name", detail::fitted(column.name, longest_name)).field("kind", column.kind);
    });
    json.key("rows").array([&] {
      for (const page_row& row : table.rows)
        cells(row, table);
    });
    json.field("omitted", table.omitted).key("rest");
    cells(table.rest, table);
  });
}

void page_writer::names() {
  json.key("names").array([&] {
    for (const std::string* each : names_)
      json.value(detail::fitted(*each, longest_name));
  });
}

void page_writer::cells(const page_row& row, const page_table& table) {
  json.array([&] {
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (const double* value = std::get_if<double>(&row[at]))
        number(*value);
      else if (const std::string* text = std::get_if<std::string>(&row[at]); text == nullptr)
        json.raw("null");
      else if (table.columns[at].kind == "name")
        name(*text);
      else
        json.value(detail::fitted(*text, longest_name));
    }
  });
}

void page_writer::lines(std::string_view key, const std::vector<std::string>& texts) {
  const std::size_t shown = std::min(texts.size(), room_for(most_lines));
  json.key(key).array([&] {
    for (std::size_t at = 0; at < shown; ++at)
      json.value(detail::utf8_prefix(texts[at], longest_line));
    if (shown < texts.size())
      json.value(fmt::format("and {} more", texts.size() - shown));
  });
}

std::string make_page(const std::function<void(page_writer&)>& fill) {
  std::string data = data_of(fill, 0);
  for (unsigned halvings = 1; data.size() > most_data_bytes && halvings <= most_halvings; ++halvings)
    data = data_of(fill, halvings);
  constexpr std::string_view placeholder = "/* data */";
  std::string page{reinterpret_cast<const char*>(page_shell)};
  return page.replace(page.find(placeholder), placeholder.size(), data);
}

} // namespace phasetrace::cli
