// Electing the one object of a kind that all modules of a process use.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/platform/linux/modules.hpp>

#include <cstddef>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// `own` is the calling module's copy. The first to be offered serves the process, and its module is pinned.
template <class Service>
PHASETRACE_DETAIL_PER_MODULE Service& service_of_process(service which, Service& own) noexcept {
  shared_state* state = linked_state();
  if (state == nullptr)
    return own;
  atomic_cell<void*>& slot = state->services[static_cast<std::size_t>(which)];
  void* installed = slot.load();
  if (PHASETRACE_DETAIL_UNLIKELY(installed == nullptr)) {
    os::pin_this_module();
    installed = slot.claim(&own);
  }
  return *static_cast<Service*>(installed);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
