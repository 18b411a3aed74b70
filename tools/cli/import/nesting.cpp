#include "nesting.hpp"

#include <algorithm>
#include <optional>

namespace phasetrace::cli {
namespace {

/// Returns the depth; or nothing, if the spans are not in the order that they ended or do not nest.
std::optional<std::size_t> link_in_end_order(std::vector<trace_span>& spans) {
  std::size_t depth = 0, deepest = 0;
  std::uint32_t open = no_parent;
  for (auto at = static_cast<std::uint32_t>(spans.size()); at-- != 0; open = at) {
    trace_span& span = spans[at];
    if (open != no_parent && span.end_ns > spans[open].end_ns)
      return std::nullopt;
    // A span of no length at another's start may have come before it, and so is not taken for its child.
    for (; open != no_parent && span.end_ns <= spans[open].start_ns; open = spans[open].parent)
      --depth;
    if (open != no_parent && span.start_ns < spans[open].start_ns)
      return std::nullopt;
    span.parent = open;
    deepest = std::max(deepest, ++depth);
  }
  return deepest;
}

/// Returns the number of spans that had to be cut.
std::uint64_t put_in_end_order(std::vector<trace_span>& spans) {
  std::stable_sort(spans.begin(), spans.end(), [](const trace_span& a, const trace_span& b) {
    return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : a.end_ns > b.end_ns;
  });
  constexpr std::int64_t rounding_ns = 1000;
  std::uint64_t clipped = 0;
  std::vector<trace_span> open, ended;
  ended.reserve(spans.size());
  for (trace_span span : spans) {
    for (; !open.empty() && open.back().end_ns <= span.start_ns; open.pop_back())
      ended.push_back(open.back());
    if (!open.empty() && span.end_ns > open.back().end_ns) {
      clipped += span.end_ns - open.back().end_ns > rounding_ns ? 1U : 0U;
      span.end_ns = open.back().end_ns;
    }
    open.push_back(span);
  }
  ended.insert(ended.end(), open.rbegin(), open.rend());
  spans = std::move(ended);
  return clipped;
}

} // namespace

nesting nest(std::vector<trace_span>& spans, bool children_come_first) {
  if (children_come_first) {
    if (const std::optional<std::size_t> depth = link_in_end_order(spans))
      return {*depth, 0};
    std::reverse(spans.begin(), spans.end());
  }
  const std::uint64_t clipped = put_in_end_order(spans);
  return {link_in_end_order(spans).value(), clipped};
}

} // namespace phasetrace::cli
