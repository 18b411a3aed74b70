// Adding up samples by function and phase.
#pragma once

#include <phasetrace/analysis/model/sample_model.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Runs in time linear in the number of stack nodes, however deep the stacks are.
class function_totals {
public:
  static std::vector<function_row> of(const sample_profile& all) {
    function_totals totals{all};
    totals.count_samples();
    totals.visit_nodes();
    return totals.finish();
  }

private:
  struct counted_function {
    function_row row;
    /// How many times the function is on the stack that is being visited.
    std::uint32_t open_calls = 0;
    std::map<std::pair<std::string_view, std::uint32_t>, std::uint64_t> self_by_line;
  };

  struct node_state {
    std::uint64_t self = 0, total = 0;
    std::uint32_t first_child = 0, next_sibling = 0;
    /// The nearest node that is not inlined: this node or an ancestor.
    std::uint32_t holder = 0;
    std::string_view phase;
    counted_function* function = nullptr;
  };

  explicit function_totals(const sample_profile& all) : all_{all}, states_(all.nodes.size()) {}

  void count_samples() {
    for (const sample_row& row : all_.rows)
      states_[row.stack].self += row.samples;
    for (auto at = static_cast<std::uint32_t>(states_.size()); --at != 0;) {
      node_state& parent = states_[all_.nodes[at].parent];
      parent.total += states_[at].total += states_[at].self;
      states_[at].next_sibling = std::exchange(parent.first_child, at);
    }
  }

  void visit_nodes() {
    for (std::uint32_t at = states_[0].first_child; at != 0;) {
      enter(at);
      std::uint32_t next = states_[at].first_child;
      for (; next == 0 && at != 0; at = all_.nodes[at].parent) {
        if (states_[at].function != nullptr)
          --states_[at].function->open_calls;
        next = states_[at].next_sibling;
      }
      at = next;
    }
  }

  void enter(std::uint32_t at) {
    const stack_frame& frame = all_.frames[all_.nodes[at].frame];
    const node_state& parent = states_[all_.nodes[at].parent];
    node_state& state = states_[at];
    state.phase = frame.is_phase ? frame.name : parent.phase;
    state.holder = frame.is_inlined ? parent.holder : at;
    if (!frame.is_phase && !frame.is_inlined) {
      // A profile's strings are interned, so equal strings have the same address.
      state.function = &functions_[{frame.name.data(), frame.module.data(), state.phase.data()}];
      function_row& row = state.function->row;
      std::tie(row.name, row.module, row.phase) = std::tie(frame.name, frame.module, state.phase);
      row.total_samples += state.function->open_calls++ == 0 ? state.total : 0;
    }
    counted_function* holder = states_[state.holder].function;
    if (holder == nullptr || state.self == 0)
      return;
    const stack_frame& in_holder = all_.frames[all_.nodes[state.holder].frame];
    holder->row.self_samples += state.self;
    holder->self_by_line[{in_holder.file, in_holder.line}] += state.self;
  }

  std::vector<function_row> finish() {
    std::vector<function_row> rows;
    for (auto& [key, counted] : functions_) {
      const auto hottest = std::max_element(counted.self_by_line.begin(), counted.self_by_line.end(),
                                            [](const auto& a, const auto& b) { return a.second < b.second; });
      if (hottest != counted.self_by_line.end())
        std::tie(counted.row.file, counted.row.line) = hottest->first;
      if (counted.row.total_samples != 0)
        rows.push_back(counted.row);
    }
    std::sort(rows.begin(), rows.end(), [](const function_row& a, const function_row& b) {
      return std::tie(b.self_samples, b.total_samples, a.name, a.phase, a.module) <
             std::tie(a.self_samples, a.total_samples, b.name, b.phase, b.module);
    });
    return rows;
  }

  const sample_profile& all_;
  std::vector<node_state> states_;
  std::map<std::tuple<const void*, const void*, const void*>, counted_function> functions_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
