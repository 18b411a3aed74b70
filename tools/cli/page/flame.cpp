#include "flame.hpp"

#include <phasetrace/analysis/export/flame_stacks.hpp>
#include <phasetrace/analysis/report/amounts.hpp>

#include <map>
#include <tuple>

namespace phasetrace::cli {
namespace {

constexpr std::size_t most_nodes = 40'000;

template <class Integer>
double real(Integer value) {
  return static_cast<double>(value);
}

class profile_flame {
public:
  explicit profile_flame(const profile& all) : all_{all} {}

  void add_phases(const std::vector<tree_node>& phases, std::uint32_t parent) {
    for (const tree_node& phase : phases) {
      const std::uint32_t at = child_of(parent, phase.name, false);
      tree_[at].own[0] = std::max(detail::amount_in(all_, phase.self_ns).as_double(), 0.0);
      tree_[at].facts = {detail::amount_in(all_, phase.total_ns).as_double(), real(phase.count),
                         real(phase.incomplete)};
      add_phases(phase.children, at);
    }
  }

  void add_samples(const sample_profile& samples) {
    std::vector<std::uint32_t> places(samples.nodes.size());
    for (std::size_t at = 1; at < places.size(); ++at) {
      const stack_frame& frame = samples.frames[samples.nodes[at].frame];
      places[at] = child_of(places[samples.nodes[at].parent], frame.name, !frame.is_phase);
    }
    for (const sample_row& row : samples.rows) {
      const std::uint32_t at = row.stack != 0 ? places[row.stack] : child_of(0, detail::no_stack_name, true);
      tree_[at].own[1] += real(row.cpu_ns);
      tree_[at].own[2] += real(row.samples);
    }
  }

  flame_tree finish() { return std::move(tree_); }

private:
  std::uint32_t child_of(std::uint32_t parent, std::string_view name, bool is_native) {
    const auto [place, is_new] = places_.try_emplace({parent, is_native, name}, tree_.size());
    if (is_new)
      tree_.push_back({parent, name, is_native});
    return place->second;
  }

  const profile& all_;
  flame_tree tree_{1};
  std::map<std::tuple<std::uint32_t, bool, std::string_view>, std::uint32_t> places_;
};

void add_paths(const std::vector<path_change>& paths, std::uint32_t parent, flame_tree& tree) {
  for (const path_change& path : paths) {
    const both<double>&self = path.self, &total = path.total, &calls = path.calls;
    tree.push_back({parent,
                    path.name,
                    false,
                    {self[base_side], self[new_side], std::max(self[base_side], self[new_side])},
                    {total[base_side], total[new_side], calls[base_side], calls[new_side]}});
    add_paths(path.children, static_cast<std::uint32_t>(tree.size() - 1), tree);
  }
}

void add_to(std::array<double, 3>& sums, const std::array<double, 3>& values) {
  std::transform(sums.begin(), sums.end(), values.begin(), sums.begin(), std::plus<>{});
}

/// Each node with its children's values added to its own.
flame_tree summed(flame_tree tree) {
  for (std::size_t at = tree.size() - 1; at != 0; --at)
    add_to(tree[tree[at].parent].own, tree[at].own);
  return tree;
}

/// Of nodes that are equally wide the earlier wins, so a parent is kept before its children.
std::vector<bool> widest_of(const flame_tree& sums, std::size_t most) {
  std::vector<std::pair<double, std::size_t>> ranks;
  ranks.reserve(sums.size());
  for (std::size_t at = 0; at < sums.size(); ++at)
    ranks.emplace_back(-std::max(sums[at].own[0], sums[at].own[1]), at);
  std::sort(ranks.begin(), ranks.end());
  std::vector<bool> is_kept(sums.size());
  for (std::size_t rank = 0; rank < std::min(most, ranks.size()); ++rank)
    is_kept[ranks[rank].second] = true;
  return is_kept;
}

void write_node(page_writer& page, const flame_node& node, std::uint32_t parent, std::size_t merged) {
  page.json.array([&] {
    page.json.value(parent);
    page.name(node.name);
    page.json.value(node.is_native ? 1 : 0).value(merged);
    for (const double value : node.own)
      page.number(value);
    for (std::size_t at = 0; !node.is_native && at < node.facts.size(); ++at)
      page.number(node.facts[at]);
  });
}

} // namespace

flame_tree flame_of(const profile& all) {
  profile_flame flame{all};
  flame.add_phases(all.tree, 0);
  flame.add_samples(all.samples);
  return flame.finish();
}

flame_tree flame_of(const comparison& found) {
  flame_tree tree{1};
  add_paths(found.tree, 0, tree);
  return tree;
}

void write_flame(page_writer& page, const flame_tree& tree) {
  struct remainder {
    std::array<double, 3> sums{};
    std::size_t branches = 0;
  };
  const flame_tree sums = summed(tree);
  const std::vector<bool> is_kept = widest_of(sums, page.room_for(most_nodes));
  std::map<std::pair<std::uint32_t, bool>, remainder> remainders;
  std::vector<std::uint32_t> places(tree.size());
  std::uint32_t written = 0;
  page.json.key("flame").array([&] {
    for (std::size_t at = 0; at < tree.size(); ++at) {
      const flame_node& node = tree[at];
      if (is_kept[at]) {
        places[at] = written++;
        write_node(page, node, places[node.parent], 0);
      } else if (is_kept[node.parent]) {
        remainder& rest = remainders[{places[node.parent], node.is_native}];
        add_to(rest.sums, sums[at].own);
        ++rest.branches;
      }
    }
    for (const auto& [key, rest] : remainders)
      write_node(page, {0, {}, key.second, rest.sums}, key.first, rest.branches);
  });
}

} // namespace phasetrace::cli
