// Writing the data that the page's scripts draw. web/data.js gives its shape.
#pragma once

#include <phasetrace/analysis/report/text/json_writer.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

namespace phasetrace::cli {

using page_cell = std::variant<std::monostate, double, std::string>;
using page_row = std::vector<page_cell>;

struct page_column {
  std::string name;
  /// A `Kind` of web/data.js.
  std::string_view kind;
};

struct page_table {
  std::string tab, title;
  /// Cells of the kind "name" are users' text, and the first is what the row is about.
  std::vector<page_column> columns;
  std::vector<page_row> rows = {};
  /// The rows that were left out, and their sums in the columns that add up.
  std::size_t omitted = 0;
  page_row rest = {};
  /// Its first rows are part of the summary.
  bool is_featured = false;
};

struct page_summary {
  std::string title, finding;
  /// Labels and values.
  std::vector<std::pair<std::string, std::string>> figures = {};
  /// What must not be missed, which may have several lines; and the small print.
  std::vector<std::string> alerts = {}, notes = {};
};

class page_writer {
public:
  page_writer(detail::output& out, unsigned halvings) : json{out}, halvings_{halvings} {}

  /// How many items of a list there is room for, given the usual most.
  std::size_t room_for(std::size_t most) const { return std::max<std::size_t>(most >> halvings_, 1); }

  /// Writes its place among the page's names.
  void name(std::string_view text);
  /// To seven digits, unless it is whole.
  void number(double value);

  // Each of these writes a member of the page's data.
  void summary(const page_summary& given);
  void tables(const std::vector<page_table>& given);
  void names();

  detail::json_writer json;

private:
  void cells(const page_row& row, const page_table& table);
  void lines(std::string_view key, const std::vector<std::string>& texts);

  unsigned halvings_;
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<const std::string*> names_;
};

/// `fill` writes the members of the data. It is called again, with less room, until the page is small enough.
std::string make_page(const std::function<void(page_writer&)>& fill);

} // namespace phasetrace::cli
