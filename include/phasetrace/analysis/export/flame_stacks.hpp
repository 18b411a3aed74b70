// The weighted stacks that flame graphs are drawn from.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Builds a tree of stacks with one frame for each distinct name, and one node for each distinct path.
class stack_merger {
public:
  std::uint32_t child_of(std::uint32_t parent, const stack_frame& frame) {
    const auto [place, is_new_frame] = frames_.try_emplace(frame.name, built_.frames.size());
    if (is_new_frame)
      built_.frames.push_back(frame);
    const auto [node, is_new] = nodes_.try_emplace({parent, place->second}, built_.nodes.size());
    if (is_new)
      built_.nodes.push_back({parent, place->second});
    return node->second;
  }

  void add(const sample_row& added) {
    const auto [place, is_new] = rows_.try_emplace(added.stack, built_.rows.size());
    if (is_new)
      built_.rows.push_back({added.stack, added.phase, {}, 0, 0});
    built_.rows[place->second].samples += added.samples;
    add_capped(built_.rows[place->second].cpu_ns, added.cpu_ns);
  }

  void add_phases(const std::vector<tree_node>& nodes, std::uint32_t parent) {
    for (const tree_node& node : nodes) {
      stack_frame frame;
      frame.name = node.name;
      frame.is_phase = true;
      const std::uint32_t stack = child_of(parent, frame);
      add({stack, node.name, {}, node.count, std::max<std::int64_t>(node.self_ns, 0)});
      add_phases(node.children, stack);
    }
  }

  /// Call only once: it moves the result out.
  sample_profile finish() { return std::move(built_); }

private:
  sample_profile built_;
  std::unordered_map<std::string_view, std::uint32_t> frames_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> nodes_;
  std::unordered_map<std::uint32_t, std::size_t> rows_;
};

/// Returns the call tree in the form of samples. A row's `samples` is the number of calls, and its `cpu_ns`
/// is the self amount in the profile's measure. A negative amount becomes 0, because no viewer can draw it.
inline sample_profile phase_stacks(const profile& all) {
  stack_merger merger;
  merger.add_phases(all.tree, 0);
  return merger.finish();
}

/// The frame name for samples that have neither a phase nor a stack.
inline constexpr std::string_view no_stack_name = "(no stack)";

/// Merges all samples whose stacks have the same frame names into one row, ignoring lines and subjects.
inline sample_profile merged_by_name(const sample_profile& samples) {
  stack_merger merger;
  std::vector<std::uint32_t> merged(samples.nodes.size());
  for (std::size_t at = 1; at < merged.size(); ++at)
    merged[at] = merger.child_of(merged[samples.nodes[at].parent], samples.frames[samples.nodes[at].frame]);
  stack_frame missing;
  missing.name = no_stack_name;
  for (sample_row row : samples.rows) {
    row.stack = row.stack != 0 ? merged[row.stack] : merger.child_of(0, missing);
    merger.add(row);
  }
  return merger.finish();
}

/// Viewers treat an empty name as a missing frame, or as an error.
inline std::string_view name_or_placeholder(std::string_view name) noexcept {
  return name.empty() ? "(unnamed)" : name;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
