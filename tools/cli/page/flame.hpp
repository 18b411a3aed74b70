// The tree that a flame graph is drawn from.
#pragma once

#include "compare/comparison.hpp"
#include "page_writer.hpp"

#include <phasetrace/analysis/model/model.hpp>

namespace phasetrace::cli {

struct flame_node {
  /// An earlier node. Node 0 is the root.
  std::uint32_t parent = 0;
  std::string_view name;
  bool is_native = false;
  /// These are without the children's, and add up. The first two are widths. web/data.js says what all are.
  std::array<double, 3> own{};
  std::array<double, 4> facts{};
};

using flame_tree = std::vector<flame_node>;

/// The call tree, with each phase's native stacks beneath it.
flame_tree flame_of(const profile& all);
flame_tree flame_of(const comparison& found);

/// Branches for which there is no room are added up in one node under their parent.
void write_flame(page_writer& page, const flame_tree& tree);

} // namespace phasetrace::cli
