// Finding which spans of a thread lie inside which.
#pragma once

#include "trace.hpp"

namespace phasetrace::cli {

struct nesting {
  std::size_t depth = 0;
  /// What was taken from spans that outlasted their parent by a rounding error.
  std::int64_t cut_ns = 0;
  bool has_overlaps = false;
};

/// Puts spans into the order of `trace_thread::spans`, and sets their parents. Two that overlap in part are
/// siblings. Of two with the same times, the later in the list is the outer one if `children_come_first`.
nesting nest(std::vector<trace_span>& spans, bool children_come_first);

} // namespace phasetrace::cli
