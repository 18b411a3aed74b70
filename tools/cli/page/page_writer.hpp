// Writing the data that the page's scripts draw. web/data.js gives its shape.
#pragma once

#include <phasetrace/analysis/model/text_pool.hpp>
#include <phasetrace/analysis/report/table/table.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace phasetrace::cli {

/// A table, and its place on the page.
struct page_section {
  const char* tab;
  /// The headings of a row's name, and of its context if it has one.
  std::vector<const char*> names;
  detail::report_table table;
  /// Its first rows are part of the summary.
  bool is_featured = false;
  /// Of the rows that were left out, in the columns that add up.
  std::vector<detail::table_cell> sums = {};
};

struct page_summary {
  std::string title, finding;
  /// Labels and values.
  std::vector<std::pair<std::string, std::string>> figures = {};
  /// What must not be missed, which may have several lines; and the small print.
  std::vector<std::string> alerts = {}, notes = {};
  /// The phase that the finding is about, or empty.
  std::string_view phase = {};
};

class page_writer {
public:
  page_writer(detail::output& out, unsigned halvings) : json{out}, halvings_{halvings} {}

  /// How many items of a list there is room for, given the usual most.
  std::size_t room_for(std::size_t most) const { return std::max<std::size_t>(most >> halvings_, 1); }

  /// Writes its index among the page's names.
  void name(std::string_view text);
  void name_field(std::string_view key, std::string_view text) {
    json.key(key);
    name(text);
  }

  /// Writes an array, under `key` if that is not empty. It holds an array for each of the first `most` items.
  template <class Items, class Write>
  void rows(std::string_view key, const Items& items, std::size_t most, Write write) {
    (key.empty() ? json : json.key(key)).array([&] {
      for (std::size_t at = 0; at < std::min(items.size(), most); ++at)
        json.array([&] { write(items[at]); });
    });
  }

  /// To seven digits, unless it is whole.
  void number(double value);

  // Each of these writes a member of the page's data.
  void measure(std::string_view name);
  void summary(const page_summary& given);
  void tables(std::vector<page_section> given); ///< Leaves out those without rows.
  void names();

  detail::json_writer json;

private:
  void row(const detail::table_row& given, const page_section& section);
  void cells(const std::vector<detail::table_cell>& given);
  void lines(std::string_view key, const std::vector<std::string>& texts);

  unsigned halvings_;
  detail::text_pool names_;
};

/// `fill` writes the members of the data. It is called again, with less room, until the page is small enough.
std::string make_page(const std::function<void(page_writer&)>& fill);

} // namespace phasetrace::cli
