// A hash index over items that are stored elsewhere and identified by dense integer ids.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// An open-addressing table with eight bytes per slot. A build has millions of keys, and allocating a node
/// for each key would take most of a reader's time and memory.
class id_index {
public:
  /// Returns the id for which `is_wanted(id)` is true. If there is none, adds `new_id` and returns it.
  template <class IsWanted>
  std::uint32_t find_or_add(std::uint64_t full_hash, std::uint32_t new_id, IsWanted is_wanted) {
    if (4 * used_ >= 3 * slots_.size())
      grow();
    const auto hash = static_cast<std::uint32_t>(full_hash);
    for (std::size_t at = hash;; ++at) {
      slot& each = slots_[at & (slots_.size() - 1)];
      if (each.id == vacant) {
        each = {hash, new_id};
        ++used_;
        return new_id;
      }
      if (each.hash == hash && is_wanted(each.id))
        return each.id;
    }
  }

private:
  static constexpr std::uint32_t vacant = UINT32_MAX;

  struct slot {
    std::uint32_t hash = 0, id = vacant;
  };

  void grow() {
    const std::vector<slot> before =
        std::exchange(slots_, std::vector<slot>(slots_.empty() ? 16 : 2 * slots_.size()));
    for (const slot& each : before) {
      if (each.id == vacant)
        continue;
      std::size_t at = each.hash;
      while (slots_[at & (slots_.size() - 1)].id != vacant)
        ++at;
      slots_[at & (slots_.size() - 1)] = each;
    }
  }

  std::vector<slot> slots_;
  std::size_t used_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
