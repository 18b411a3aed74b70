#include "nesting.hpp"

#include <algorithm>
#include <optional>
#include <utility>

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

nesting link_in_any_order(std::vector<trace_span>& spans) {
  const auto starts_first = [](const trace_span& a, const trace_span& b) {
    return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : a.end_ns > b.end_ns;
  };
  if (!std::is_sorted(spans.begin(), spans.end(), starts_first))
    std::stable_sort(spans.begin(), spans.end(), starts_first);
  struct open_span {
    trace_span span;
    /// Where its children begin among `orphans`.
    std::size_t first_child;
  };
  std::vector<open_span> open;
  std::vector<std::uint32_t> orphans;
  // A span that has ended is written over one that was read before.
  std::uint32_t ended = 0;
  const auto close = [&] {
    for (; orphans.size() > open.back().first_child; orphans.pop_back())
      spans[orphans.back()].parent = ended;
    orphans.push_back(ended);
    spans[ended++] = open.back().span;
    open.pop_back();
  };
  // Many writers round a start and a length separately, each to a microsecond.
  constexpr std::int64_t rounding_ns = 1000;
  nesting found;
  for (trace_span span : spans) {
    for (; !open.empty(); close()) {
      const std::int64_t end_ns = open.back().span.end_ns;
      if (end_ns > span.start_ns && span.end_ns - end_ns <= rounding_ns)
        break;
      found.has_overlaps |= end_ns > span.start_ns;
    }
    if (!open.empty() && span.end_ns > open.back().span.end_ns)
      found.cut_ns += std::exchange(span.end_ns, open.back().span.end_ns) - open.back().span.end_ns;
    span.parent = no_parent;
    open.push_back({span, orphans.size()});
    found.depth = std::max(found.depth, open.size());
  }
  while (!open.empty())
    close();
  return found;
}

} // namespace

nesting nest(std::vector<trace_span>& spans, bool children_come_first) {
  if (children_come_first) {
    if (const std::optional<std::size_t> depth = link_in_end_order(spans))
      return {*depth};
    std::reverse(spans.begin(), spans.end());
  }
  return link_in_any_order(spans);
}

} // namespace phasetrace::cli
