// The little of std::atomic that the hot headers need. Its own header would cost each of their thousands of
// includers more than all of ours do.
#pragma once

#include <phasetrace/platform/compiler.hpp>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// An integer or a pointer. Loads acquire, and stores release. Signal-safe.
template <class Value>
struct atomic_cell {
  Value held;

  PHASETRACE_DETAIL_HOT Value load() const noexcept { return __atomic_load_n(&held, __ATOMIC_ACQUIRE); }
  void store(Value value) noexcept { __atomic_store_n(&held, value, __ATOMIC_RELEASE); }

  /// Stores `value` if the cell holds `vacant`. Returns what it holds afterwards.
  PHASETRACE_DETAIL_HOT Value claim(Value value, Value vacant = {}) noexcept {
    const Value found = __sync_val_compare_and_swap(&held, vacant, value);
    return found == vacant ? value : found;
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
