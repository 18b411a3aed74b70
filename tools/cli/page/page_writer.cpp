#include "page_writer.hpp"

#include <phasetrace/analysis/report/amounts.hpp>

namespace phasetrace::cli {

/// The page without its data. The build makes it from the files in web/.
extern const unsigned char page_shell[];

namespace {

constexpr std::size_t most_data_bytes = 9'000'000, longest_name = 500, longest_line = 2000, most_lines = 200;
constexpr unsigned most_halvings = 16;
/// The `Kind` of web/data.js for each `quantity`.
constexpr std::string_view kinds[] = {"number",      "time",        "size",   "percent", "number_change",
                                      "time_change", "size_change", "change", "text",    "verdict"};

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

void page_writer::name(std::string_view text) { json.value(names_.intern(text)); }

void page_writer::number(double value) {
  if (std::abs(value) >= 1e7 || !std::isfinite(value))
    json.value(std::round(value));
  else
    json.raw(fmt::format("{:.7g}", value));
}

void page_writer::measure(std::string_view name) {
  json.field("key", detail::fitted(name, longest_name));
  json.field("name", name == detail::wall_measure ? "time" : detail::fitted(name, longest_name));
  json.field("kind", kinds[static_cast<std::size_t>(detail::quantity_of_measure(name))]);
}

void page_writer::summary(const page_summary& given) {
  json.key("summary").object([&] {
    json.field("title", detail::fitted(given.title, longest_name)).field("finding", given.finding);
    json.key("figures").objects(given.figures, [&](const auto& figure) {
      json.field("label", figure.first).field("value", figure.second);
    });
    name_field("phase", given.phase);
    lines("alerts", given.alerts);
    lines("notes", given.notes);
  });
}

void page_writer::tables(std::vector<page_section> given) {
  const auto is_empty = [](const page_section& section) { return section.table.rows.empty(); };
  given.erase(std::remove_if(given.begin(), given.end(), is_empty), given.end());
  json.key("tables").objects(given, [&](const page_section& section) {
    const detail::report_table& table = section.table;
    json.field("tab", section.tab).field("title", table.title).field("featured", section.is_featured);
    const auto heading = [&](std::string_view text, std::string_view kind) {
      json.new_line().object(
          [&] { json.field("name", detail::fitted(text, longest_name)).field("kind", kind); });
    };
    json.key("columns").array([&] {
      for (const char* text : section.names)
        heading(text, "name");
      for (const detail::table_column& column : table.columns)
        heading(column.name, kinds[static_cast<std::size_t>(column.kind)]);
    });
    json.key("rows").array([&] {
      for (const detail::table_row& each : table.rows)
        if (each.omitted == 0)
          json.array([&] { row(each, section); });
    });
    json.key("marks").object([&] {
      for (std::size_t at = 0; at < table.rows.size(); ++at)
        if (!table.rows[at].marks.empty())
          json.text_key(std::to_string(at)).value(detail::fitted(table.rows[at].marks, longest_name));
    });
    json.field("omitted", table.omitted()).key("rest").array([&] {
      cells(std::vector<detail::table_cell>(section.sums.empty() ? 0 : section.names.size()));
      cells(section.sums);
    });
  });
}

void page_writer::names() {
  json.key("names").array([&] {
    // A link finds its row by name, so names that are shortened must stay apart.
    for (detail::text_id id = 0; id < names_.size(); ++id) {
      const std::string whole = detail::printable(names_[id]);
      json.value(whole.size() <= longest_name
                     ? whole
                     : detail::fitted(names_[id], longest_name) + detail::cut_mark(whole));
    }
  });
}

void page_writer::row(const detail::table_row& given, const page_section& section) {
  name(given.name);
  if (section.names.size() > 1)
    name(given.context);
  cells(given.cells);
}

void page_writer::cells(const std::vector<detail::table_cell>& given) {
  for (const detail::table_cell& each : given) {
    if (const detail::cell value = each.value(); !value)
      json.raw("null");
    else if (detail::is_numeric(value))
      number(value->as_double());
    else
      json.value(detail::fitted(detail::format_value(*value), longest_name));
  }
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
