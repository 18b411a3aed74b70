// One thread's call tree, in the form that every reader passes to the profile builder.
#pragma once

#include <phasetrace/analysis/model/text_pool.hpp>
#include <phasetrace/format/measures.hpp>
#include <phasetrace/support/attribute.hpp>

#include <cstdint>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Saturating addition. A damaged file can hold any number, so sums must not overflow.
inline void add_capped(std::int64_t& sum, std::int64_t added) noexcept {
  if (os::add_overflows(sum, added, sum))
    sum = added < 0 ? INT64_MIN : INT64_MAX;
}

enum class call_kind : std::uint8_t {
  phase,
  /// The first step and the later steps of an adopted context's path. Steps take no time. Their descendants
  /// are filed under that path, starting at the root of the call tree, but their time still counts as inside
  /// the phase above the first step.
  context_start,
  context_step,
  /// Like `context_start`, but for a task. The task's phases are filed directly under the root.
  task_start,
};

struct call_node {
  /// The index of an earlier node. Node 0 is the root, which represents the thread.
  std::uint32_t parent = 0;
  text_id name = 0, subject = 0;
  call_kind kind = call_kind::phase;
  bool incomplete = false;
  std::uint64_t count = 0;
  /// Must not be negative. If it is less than the sum of the children's totals, the builder raises it to that
  /// sum.
  std::int64_t total_ns = 0;
  /// Negative if its calls gave no size.
  std::int64_t size_sum = -1;
  /// Calls that are open in suspended tasks.
  std::uint64_t paused = 0;
  /// When the node's last call ended, since the start of the process. Negative if unknown.
  std::int64_t end_ns = -1;
};

struct call_metric {
  /// 0 for a count outside any phase.
  std::uint32_t node = 0;
  text_id name = 0;
  attribute_role role = attribute_role::property;
  /// A string value points into the builder's text pool.
  attribute_value value;
  /// Nanoseconds since the Unix epoch; decides which value of a property is the last.
  std::int64_t set_at_ns = 0;
  measure measured = measure::none;
};

inline bool holds_inner_phases(const call_metric& added) noexcept {
  return added.measured != measure::none && added.role == attribute_role::own_metric;
}

/// Calls that began on the node `from`, but turned out to have the subject and size of the node `to`. No
/// member is negative.
struct call_transfer {
  std::uint32_t from = 0, to = 0;
  std::int64_t count = 0, total_ns = 0, self_ns = 0, from_size = 0, to_size = 0;
  /// The CPU time and the memory, in that order, that were measured for the calls' inner phases.
  std::int64_t inner_usage[2] = {};
};

/// Time during which two children of a node ran at once, which can happen in a trace. Both children keep all
/// of that time.
struct call_overlap {
  std::uint32_t parent = 0;
  std::int64_t ns = 0;
};

struct thread_calls {
  std::vector<call_node> nodes{1};
  std::vector<call_metric> metrics;
  std::vector<call_transfer> transfers;
  std::vector<call_overlap> overlaps;
  bool is_main_thread = false;
};

/// Walks the tree depth first. For each node except the root, calls `enter(node)` before its descendants and
/// `leave(node)` after them.
template <class Enter, class Leave>
void walk_calls(const std::vector<call_node>& nodes, Enter enter, Leave leave) {
  std::vector<std::uint32_t> first_child(nodes.size()), next_sibling(nodes.size());
  for (auto at = static_cast<std::uint32_t>(nodes.size()); --at != 0;)
    next_sibling[at] = std::exchange(first_child[nodes[at].parent], at);
  for (std::uint32_t at = first_child[0]; at != 0;) {
    enter(at);
    std::uint32_t next = first_child[at];
    for (; next == 0 && at != 0; at = nodes[at].parent) {
      leave(at);
      next = next_sibling[at];
    }
    at = next;
  }
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
