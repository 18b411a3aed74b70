// Merging the call trees of many threads by path, with their metrics.
#pragma once

#include <phasetrace/analysis/model/metric_sums.hpp>
#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class tree_merger {
public:
  using path_id = std::uint32_t;
  static constexpr path_id root = 0;

  struct path : phase_totals {
    path_id parent = root;
    text_id name = 0;
    std::uint32_t depth = 0;
    std::int64_t adopted_ns = 0;
    /// How many calls of this path enclose the node that the builder is visiting. A task, or work under an
    /// adopted context, can run inside a call that has the same path.
    std::uint32_t enclosing_calls = 0;
  };

  path& operator[](path_id id) noexcept { return paths_[id]; }

  /// Returns the child path, and adds it if it is new. The depth is limited, so that code can safely recurse
  /// over the tree. No recorder reaches the limit; beyond it, this function returns `parent`.
  path_id child_of(path_id parent, text_id name) {
    if (paths_[parent].depth > 2 * limits::depth)
      return parent;
    const path_id id = children_.find_or_add(
        hash_pair(parent, name), static_cast<path_id>(paths_.size()),
        [&](path_id known) { return paths_[known].parent == parent && paths_[known].name == name; });
    if (id == paths_.size())
      paths_.push_back({{}, parent, name, paths_[parent].depth + 1, 0, 0});
    return id;
  }

  metric_sums& metrics() noexcept { return metrics_; }

  /// Returns the top-level nodes. Call only once.
  std::vector<tree_node> finish(const text_pool& texts) {
    std::vector<tree_node> nodes(paths_.size());
    // Children come after their parents, so iterating backwards reaches each node after all its children.
    for (auto id = static_cast<path_id>(paths_.size() - 1); id != root; --id) {
      const path& merged = paths_[id];
      tree_node& node = nodes[id];
      static_cast<phase_totals&>(node) = static_cast<const phase_totals&>(merged);
      node.name = texts[merged.name];
      node.adopted_ns = merged.adopted_ns;
      node.metrics = metrics_.take(id, texts);
      sort_by_cost(node.children);
      nodes[merged.parent].children.push_back(std::move(node));
    }
    sort_by_cost(nodes[root].children);
    return std::move(nodes[root].children);
  }

private:
  static void sort_by_cost(std::vector<tree_node>& nodes) {
    std::sort(nodes.begin(), nodes.end(), [](const tree_node& a, const tree_node& b) {
      return a.total_ns != b.total_ns ? a.total_ns > b.total_ns : a.name < b.name;
    });
  }

  std::vector<path> paths_{1};
  id_index children_;
  metric_sums metrics_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
