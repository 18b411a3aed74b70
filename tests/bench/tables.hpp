// What the benchmarks' tables show.
#pragma once

#include <string>
#include <vector>

namespace bench {

/// One number from a benchmark: its time in ns, or the counter that is named for the row's unit.
struct figure {
  std::string label;
  std::string benchmark;
  /// If it is not the unit.
  std::string counter = {};
};

struct row {
  figure own;
  std::string unit;
  /// If there is one, figures are also shown as a ratio to it.
  figure baseline = {};
  std::vector<figure> peers = {};
};

std::vector<std::vector<row>> tables();

} // namespace bench
