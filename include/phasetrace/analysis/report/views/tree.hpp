// The tree view.
#pragma once

#include <phasetrace/analysis/report/views/phase_columns.hpp>
#include <phasetrace/analysis/report/views/selection.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr const char* adopted_mark = "[adopted]";

class tree_lister {
public:
  /// `all` and `options` must outlive this object.
  tree_lister(const profile& all, const view_options& options) : options_{options} {
    add_entries(all.tree, 0);
    source_.title = "call tree";
    source_.available = phase_columns(all, [this](std::size_t row) {
      return measured_row{*entries_[row].node, entries_[row].node->metrics};
    });
    source_.usual_columns = with_resources({"total", "total/%", "self", "count"}, source_.available, "");
    source_.describe = [this](std::size_t row) { return describe(*entries_[row].node); };
  }
  tree_lister(const tree_lister&) = delete;
  tree_lister& operator=(const tree_lister&) = delete;

  /// If `most_nodes` is not 0 and the tree has more nodes, lists at most that many, from the largest
  /// branches, and adds no rows that count the omitted nodes.
  result<report_table> list(std::size_t most_nodes = 0) {
    const result<selection> chosen = selection::make(source_, options_);
    if (!chosen)
      return failure{chosen.error()};
    weigh(*chosen, 0, options_.include.empty());
    const bool has_usual_threshold = options_.include.empty() && chosen->has_shares();
    least_share_ = options_.threshold_percent.value_or(has_usual_threshold ? 1 : 0) / 100;
    is_excerpt_ = most_nodes != 0 && most_nodes + 1 < entries_.size();
    if (is_excerpt_) {
      std::vector<double> shares;
      for (std::size_t row = 1; row < entries_.size(); ++row)
        shares.push_back(entries_[row].branch_share);
      std::sort(shares.rbegin(), shares.rend());
      least_share_ = std::max(least_share_, std::nextafter(shares[most_nodes], 2.0));
    }
    report_table table = chosen->empty_table();
    table.title += is_excerpt_ ? " (its largest branches)" : "";
    add_rows(*chosen, 0, 0, table);
    return table;
  }

private:
  struct entry {
    /// Null for the root.
    const tree_node* node = nullptr;
    std::vector<std::size_t> children = {};
    /// The share of this node and all its descendants, including the work that other threads did under it.
    double branch_share = 0;
    bool is_admitted = false;
  };

  void add_entries(const std::vector<tree_node>& nodes, std::size_t parent) {
    for (const tree_node& node : nodes) {
      entries_[parent].children.push_back(entries_.size());
      entries_.push_back({&node});
      add_entries(node.children, entries_.size() - 1);
    }
  }

  table_row describe(const tree_node& node) const {
    table_row row{std::string{node.name}};
    const auto mark = [&row](const std::string& text) {
      row.marks += (row.marks.empty() || text.empty() ? "" : " ") + text;
    };
    mark(node.adopted_ns != 0 ? adopted_mark : "");
    mark(marks_of(node));
    for (const metric& each : node.metrics)
      if (options_.metrics.empty() && each.measured == measure::none)
        mark(fmt::format("{}={}", each.name, format_cell(each.value, quantity_named(each.name))));
    return row;
  }

  /// Computes `branch_share` and `is_admitted` for a subtree. Including a phase also admits its descendants
  /// and its ancestors. Excluding a phase also hides its descendants.
  void weigh(const selection& chosen, std::size_t row, bool is_inside_included) {
    entry& at = entries_[row];
    bool is_excluded = false;
    if (row != 0) {
      const table_row named{std::string{at.node->name}};
      is_excluded = chosen.filter().excludes(named);
      is_inside_included = is_inside_included || chosen.filter().includes(named);
      at.branch_share = chosen.share_of(row);
    }
    at.is_admitted = is_inside_included;
    for (const std::size_t child : at.children) {
      weigh(chosen, child, is_inside_included);
      at.branch_share += entries_[child].branch_share;
      at.is_admitted |= entries_[child].is_admitted;
    }
    at.is_admitted &= !is_excluded;
  }

  void add_rows(const selection& chosen, std::size_t parent, std::size_t depth, report_table& table) const {
    std::vector<std::size_t> rows, omitted;
    for (const std::size_t child : entries_[parent].children)
      if (entries_[child].is_admitted)
        (entries_[child].branch_share < least_share_ ? omitted : rows).push_back(child);
    chosen.sort(rows);
    for (const std::size_t top = options_.top.value_or(0); top != 0 && rows.size() > top; rows.pop_back())
      omitted.push_back(rows.back());
    for (const std::size_t row : rows) {
      table.rows.push_back(chosen.row_at(row, depth));
      if (depth + 1 != options_.depth)
        add_rows(chosen, row, depth + 1, table);
    }
    if (is_excerpt_)
      return;
    // Naming a single small branch takes no more room than "and 1 more". So show the branch, unless the user
    // set a limit that removes it.
    if (omitted.size() == 1 && !options_.top && !options_.threshold_percent)
      table.rows.push_back(chosen.row_at(omitted[0], depth));
    else if (!omitted.empty())
      table.rows.push_back(sum_up(chosen, omitted, depth, table));
  }

  /// Returns the row that stands for the omitted `rows`. Only `total` and `total/%` are filled in, because no
  /// other column is sure to add up over branches.
  static table_row sum_up(const selection& chosen, const std::vector<std::size_t>& rows, std::size_t depth,
                          const report_table& table) {
    table_row sum{{}, {}, std::vector<table_cell>(table.columns.size()), {}, depth, rows.size()};
    for (const std::size_t row : rows) {
      const table_row added = chosen.row_at(row, depth);
      for (std::size_t i = 0; i < table.columns.size(); ++i)
        if (const cell part = added.cells[i].value();
            part && (table.columns[i].name == "total" || table.columns[i].name == "total/%"))
          sum.cells[i] = sum.cells[i].value().value_or(0).as_number() += part->as_number();
    }
    return sum;
  }

  const view_options& options_;
  std::vector<entry> entries_{1};
  row_source source_;
  double least_share_ = 0;
  bool is_excerpt_ = false;
};

inline result<view_content> tree_view(const profile& all, const view_options& options) {
  return content_of(tree_lister{all, options}.list());
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
