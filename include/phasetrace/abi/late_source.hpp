// A source whose messages come some time after the work that they describe, as a GPU's kernels do. A session
// asks it to catch up before the session starts or stops listening. A process has at most one.
#pragma once

#include <phasetrace/abi/services.hpp>

#include <cstddef>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

enum class flush_extent : bool {
  /// What is ready. The rest comes later.
  ready,
  /// Everything. What is not ready is counted as lost.
  everything
};

/// It replaces any other. `source` must last for good.
inline void set_late_source(phasetrace_abi_late_source& source) noexcept {
  if (shared_state* state = linked_state())
    os::store<void*>(state->services[static_cast<std::size_t>(service::late_source)], &source);
}

/// Any thread may call it.
inline void flush_late_source(flush_extent extent) noexcept {
  shared_state* state = linked_state();
  if (const void* source = state != nullptr
                               ? os::load(state->services[static_cast<std::size_t>(service::late_source)])
                               : nullptr)
    static_cast<const phasetrace_abi_late_source*>(source)->flush(extent == flush_extent::everything ? 1 : 0);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
