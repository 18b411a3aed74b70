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

} // namespace phasetrace::cli
