// Choosing a table's columns and rows as the user's options say.
#pragma once

#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/report/pattern.hpp>
#include <phasetrace/analysis/report/views/columns.hpp>
#include <phasetrace/analysis/report/views/content.hpp>
#include <phasetrace/analysis/report/views/options.hpp>
#include <phasetrace/support/finite.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class name_filter {
public:
  static result<name_filter> compile(const view_options& options) {
    name_filter made;
    for (const auto& [texts, patterns] :
         {std::pair{&options.include, &made.included_}, std::pair{&options.exclude, &made.excluded_}}) {
      for (const std::string& text : *texts) {
        const result<pattern> compiled = pattern::compile(text);
        if (!compiled)
          return failure{compiled.error()};
        patterns->push_back(*compiled);
      }
    }
    return made;
  }

  bool includes(const table_row& row) const { return included_.empty() || any_is_found(included_, row); }
  bool excludes(const table_row& row) const { return any_is_found(excluded_, row); }
  bool admits(const table_row& row) const { return includes(row) && !excludes(row); }
  bool admits_all() const noexcept { return included_.empty() && excluded_.empty(); }

private:
  static bool any_is_found(const std::vector<pattern>& patterns, const table_row& row) {
    return std::any_of(patterns.begin(), patterns.end(), [&row](const pattern& each) {
      return each.is_found_in(row.name) || (!row.context.empty() && each.is_found_in(row.context));
    });
  }

  std::vector<pattern> included_, excluded_;
};

/// The rows and columns that a table can be made from. A row is identified by its index, in [0, count).
struct row_source {
  std::string title;
  std::size_t count = 0;
  column_set available;
  std::vector<std::string> usual_columns;
  /// Returns the row at an index, with its name, context and marks but no cells.
  std::function<table_row(std::size_t)> describe;
};

/// The `source` and `options` that are passed to `make` must outlive the selection.
class selection {
public:
  static result<selection> make(const row_source& source, const view_options& options) {
    const result<name_filter> filter = name_filter::compile(options);
    if (!filter)
      return failure{filter.error()};
    selection made{source, options, *filter};
    std::vector<std::string> names = options.metrics.empty() ? source.usual_columns : options.metrics;
    made.is_by_name_ = lower_case(trimmed(options.sort)) == "name";
    names.push_back(options.sort.empty() || made.is_by_name_ ? names[0] : options.sort);
    // The sort column is the last of `names`, so it is always shown.
    for (const std::string& name : names) {
      const result<column> found = source.available.find(name);
      if (!found)
        return failure{found.error()};
      made.key_ = *found;
      if (std::none_of(made.columns_.begin(), made.columns_.end(),
                       [&found](const column& each) { return each.name == found->name; }))
        made.columns_.push_back(*found);
    }
    if (!made.key_.share && options.threshold_percent.value_or(0) > 0)
      return failure{"a threshold is a share of the metric that rows are sorted by, and " + made.key_.name +
                     " cannot be added up"};
    return made;
  }

  const name_filter& filter() const noexcept { return filter_; }
  /// Returns the row's share of the sort column, without its inner rows, or 0 if that column has no shares.
  double share_of(std::size_t row) const { return key_.share ? key_.self_share(row) : 0; }
  bool has_shares() const noexcept { return key_.share != nullptr; }

  report_table empty_table() const {
    report_table table{source_->title, {}};
    for (const column& each : columns_)
      table.columns.push_back({each.name, each.kind});
    table.keeps_columns = !options_->metrics.empty() || !options_->sort.empty();
    return table;
  }

  table_row row_at(std::size_t place, std::size_t depth) const {
    table_row row = source_->describe(place);
    for (const column& each : columns_)
      row.cells.emplace_back(each.read(place));
    row.depth = depth;
    row.share = share_of(place);
    return row;
  }

  /// By default, numbers sort in descending order and text in ascending order. Rows without a value come
  /// last, even if the order is reversed.
  void sort(std::vector<std::size_t>& rows) const {
    std::vector<sort_key> keys;
    keys.reserve(rows.size());
    for (const std::size_t row : rows)
      keys.push_back(key_of(row));
    sort_stably(keys, [this](const sort_key& a, const sort_key& b) {
      if (a.is_missing != b.is_missing)
        return b.is_missing;
      const sort_key &first = options_->reverse ? b : a, &second = options_->reverse ? a : b;
      return first.size != second.size ? first.size > second.size : first.text < second.text;
    });
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i] = keys[i].row;
  }

  /// Appends the `rows` that pass the filter, the threshold and `top`, sorted. A last row counts the rows
  /// that the threshold or `top` left out.
  void append(std::vector<std::size_t> rows, std::size_t usual_top, std::size_t depth,
              report_table& table) const {
    const auto drop_if = [&rows](auto test) {
      rows.erase(std::remove_if(rows.begin(), rows.end(), test), rows.end());
    };
    if (!filter_.admits_all())
      drop_if([this](std::size_t row) { return !filter_.admits(source_->describe(row)); });
    const std::size_t admitted = rows.size(), top = options_->top.value_or(usual_top);
    if (const double least = options_->threshold_percent.value_or(0) / 100; least > 0)
      drop_if([&](std::size_t row) { return key_.share(row) < least; });
    sort(rows);
    rows.resize(top == 0 ? rows.size() : std::min(rows.size(), top));
    for (const std::size_t row : rows)
      table.rows.push_back(row_at(row, depth));
    if (admitted > rows.size())
      table.rows.push_back(omitted_rows(admitted - rows.size(), depth));
  }

private:
  struct sort_key {
    std::size_t row;
    bool is_missing;
    double size;
    std::string text;
  };

  selection(const row_source& source, const view_options& options, name_filter filter)
      : source_{&source}, options_{&options}, filter_{std::move(filter)} {}

  sort_key key_of(std::size_t row) const {
    if (is_by_name_) {
      const table_row described = source_->describe(row);
      return {row, false, 0, described.name + '\n' + described.context};
    }
    const cell value = key_.read(row);
    if (!value || is_nan(as_double(value)))
      return {row, true, 0, {}};
    return {row, false, as_double(value), is_numeric(value) ? "" : format_value(*value)};
  }

  const row_source* source_;
  const view_options* options_;
  name_filter filter_;
  std::vector<column> columns_;
  column key_;
  bool is_by_name_ = false;
};

/// Returns the rows of `source` as a flat table, filtered and sorted as `options` say.
inline result<report_table> list_of(const row_source& source, const view_options& options) {
  constexpr std::size_t usual_top = 20;
  const result<selection> chosen = selection::make(source, options);
  if (!chosen)
    return failure{chosen.error()};
  std::vector<std::size_t> rows(source.count);
  std::iota(rows.begin(), rows.end(), std::size_t{0});
  report_table table = chosen->empty_table();
  chosen->append(std::move(rows), usual_top, 0, table);
  return table;
}

inline result<view_content> content_of(result<report_table> table) {
  if (!table)
    return failure{table.error()};
  return view_content{{std::move(*table)}, {}};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
