// What a user can ask of a report.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct report_options {
  /// Long names are shortened to fit this many columns.
  std::size_t width = 100;
  /// The number of rows in each list of the costliest items; 0 for all.
  std::size_t top = 10;
  /// Branches of the tree that hold less than this percentage of the time are summed up in one row.
  double threshold_percent = 1;
  /// If not 0, lists are shortened and then left out until the report fits this many lines.
  std::size_t height = 0;
  /// Whether to use a terminal's escape codes.
  bool colour = false;
};

struct view_options {
  std::size_t width = 100;
  bool colour = false;
  /// The columns, such as `self`, `total/mean/ms` or `cpu_ns/self/%`. If empty, the view's default columns.
  std::vector<std::string> metrics;
  /// The column to sort by, largest first, or `name`. If empty, the first column.
  std::string sort;
  bool reverse = false;
  /// Regular expressions. A row is shown if it matches no `exclude` pattern and, unless `include` is empty,
  /// at least one `include` pattern.
  std::vector<std::string> include, exclude;
  /// The maximum number of rows in a list, or under one row; 0 for all. The default depends on the view.
  std::optional<std::size_t> top;
  /// Leaves out rows whose share of the sort column is below this percentage. The default is 1 for a tree
  /// without `include`, and otherwise 0.
  std::optional<double> threshold_percent;
  /// The number of tree levels to show; 0 for all.
  std::size_t depth = 0;
  /// The key of an attribute, whose values split the rows of the events view.
  std::string group_by;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
