// Finding which spans of a thread lie inside which.
#pragma once

#include "trace.hpp"

namespace phasetrace::cli {

struct nesting {
  std::size_t depth = 0;
  /// Spans that outlasted the one in which they began, and were cut to its end.
  std::uint64_t clipped = 0;
};

/// Puts spans into the order that they ended, and sets their parents. Of two with the same times, the later
/// in the list is the outer one if `children_come_first`.
nesting nest(std::vector<trace_span>& spans, bool children_come_first);

/// Calls `enter(index)` for each of these nested spans, and `leave(index)` after all that are inside it.
template <class Enter, class Leave>
void walk(const std::vector<trace_span>& spans, Enter enter, Leave leave) {
  std::uint32_t open = no_parent;
  for (auto at = static_cast<std::uint32_t>(spans.size()); at-- != 0; open = at) {
    for (; open != spans[at].parent; open = spans[open].parent)
      leave(open);
    enter(at);
  }
  for (; open != no_parent; open = spans[open].parent)
    leave(open);
}

} // namespace phasetrace::cli
