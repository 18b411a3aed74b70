// A replacement for `std::stable_sort`. With clang 19, libstdc++ 12's version causes a warning that no pragma
// in this library can silence.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

template <class Item, class Before>
void sort_stably(std::vector<Item>& items, Before comes_before) {
  if (std::is_sorted(items.begin(), items.end(), comes_before))
    return;
  std::vector<Item*> order(items.size());
  for (std::size_t at = 0; at < items.size(); ++at)
    order[at] = &items[at];
  std::sort(order.begin(), order.end(), [&comes_before](const Item* a, const Item* b) {
    return a < b ? !comes_before(*b, *a) : comes_before(*a, *b);
  });
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (Item* each : order)
    sorted.push_back(std::move(*each));
  items = std::move(sorted);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
