// The table that reports, comparisons and the HTML page are made of. Writers turn it into text, JSON etc.
#pragma once

#include <phasetrace/analysis/report/text/terminal_text.hpp>
#include <phasetrace/support/finite.hpp>

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// nullopt if the row has no value in this column. A cell does not own its text.
using cell = std::optional<attribute_value>;

inline bool is_numeric(const cell& value) noexcept {
  return value && (value->type() == value_type::integer || value->type() == value_type::real);
}

inline double as_double(const cell& value) noexcept { return is_numeric(value) ? value->as_double() : 0; }

/// How to format a column's values. A `time` is in nanoseconds, a `size` in bytes, and a `change` is a
/// fraction. A `text` is never shortened on a terminal.
enum class quantity : std::uint8_t {
  plain,
  time,
  size,
  percent,
  plain_change,
  time_change,
  size_change,
  change,
  text,
  verdict
};

/// Returns the quantity for a difference between two amounts of `kind`, which is shown with its sign.
constexpr quantity change_in(quantity kind) noexcept {
  return kind == quantity::time   ? quantity::time_change
         : kind == quantity::size ? quantity::size_change
                                  : quantity::plain_change;
}

/// "+30.1%", "+0.042%", or "120x".
inline std::string format_change(double fraction) {
  const double size = std::abs(fraction);
  if (size != 0 && size < 0.000995)
    return fmt::format("{:+.{}f}%", 100 * fraction, static_cast<int>(-std::log10(size)));
  return fraction >= 99 ? fmt::format("{:.0f}x", fraction + 1)
                        : fmt::format("{:+.{}f}%", 100 * fraction, size < 0.9995 ? 1 : 0);
}

inline std::string format_cell(const attribute_value& value, quantity kind) {
  const double real = value.as_double(), size = std::abs(real);
  if (!is_numeric(value) || !is_finite(real))
    return format_value(value);
  switch (kind) {
  case quantity::time:
    return size < 9e18 ? format_time(std::llround(real)) : format_number(real / 1e9) + " s";
  case quantity::size: return format_size(real);
  case quantity::percent: return fmt::format("{:.1f}%", real);
  case quantity::plain_change: return (real < 0 ? "-" : "+") + format_cell(size, quantity::plain);
  case quantity::time_change: return (real < 0 ? "-" : "+") + format_cell(size, quantity::time);
  case quantity::size_change: return (real < 0 ? "-" : "+") + format_size(size);
  case quantity::change: return format_change(real);
  default: break;
  }
  const bool is_long = value.type() == value_type::real && size >= 1e5 && size < 1e18;
  return is_long ? fmt::format("{:.0f}", real) : format_value(value);
}

/// Copies a string that it is constructed from. The text of a `cell` is not copied, and must outlive this.
class table_cell {
public:
  table_cell() = default;
  template <class Value>
  table_cell(const Value& given) : held_{std::in_place_index < is_text<Value> ? 1 : 0 >, given} {}

  cell value() const { return held_.index() == 0 ? std::get<0>(held_) : cell{std::get<1>(held_)}; }

private:
  std::variant<cell, std::string> held_;
};

struct table_column {
  std::string name;
  quantity kind = quantity::plain;
  /// The text that is shown for an empty cell.
  std::string_view if_empty = "-";

  std::string text_of(const cell& value) const {
    return value ? format_cell(*value, kind) : std::string{if_empty};
  }
};

struct table_row {
  /// Both are users' text. `context` is what the name belongs to, such as a subject's phase.
  std::string name, context = {};
  /// In the order of the columns. If there are fewer cells than columns, the last columns are blank.
  std::vector<table_cell> cells = {};
  /// Annotations that phasetrace adds, such as "[incomplete]" or "more calls".
  std::string marks = {};
  std::size_t depth = 0;
  /// If not 0, this row is a placeholder for that many rows that are not shown.
  std::size_t omitted = 0;
  /// The row's fraction of the whole, which decides its colour.
  double share = 0;
};

inline table_row omitted_rows(std::size_t count, std::size_t depth = 0) {
  return {{}, {}, {}, {}, depth, count};
}

struct report_table {
  std::string title;
  std::vector<table_column> columns = {};
  std::vector<table_row> rows = {};
  /// True if the user chose the columns. No column is then dropped to fit a narrow terminal.
  bool keeps_columns = false;
  /// The words between a row's name and its context in `label_style::sentence`.
  std::string_view link = "in";

  /// Calls `add(item, table)` for the first `top` items, or for all if `top` is 0. If items remain, appends a
  /// row that counts them.
  template <class Item, class Add>
  report_table& add_first(std::size_t top, const std::vector<Item>& items, Add add, std::size_t depth = 0) {
    const std::size_t shown = top == 0 ? items.size() : std::min(top, items.size());
    for (std::size_t at = 0; at < shown; ++at)
      add(items[at], *this);
    if (shown < items.size())
      rows.push_back(omitted_rows(items.size() - shown, depth));
    return *this;
  }

  /// Returns the number of rows that are left out at the end.
  std::size_t omitted() const noexcept { return rows.empty() ? 0 : rows.back().omitted; }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
