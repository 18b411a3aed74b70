// Electing the one object of a kind that all modules of a process use.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/abi/services.h>
#include <phasetrace/platform/system.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The values that end in `_started` are flags, each set when that part of autostart has run. The other
/// values name structures in services.h.
enum class service : std::uint8_t {
  sessions,
  tracer,
  profiler,
  recording_started,
  log_started,
  sampling_started,
  block_counter,
  late_source
};

PHASETRACE_DETAIL_PER_MODULE inline bool this_module_is_pinned = false;

/// Makes `dlclose` leave the calling module in place. Two threads that both pin it do no harm.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_OUT_OF_LINE inline void pin_this_module() noexcept {
  if (os::load(this_module_is_pinned))
    return;
  const os::undisturbed host;
  os::pin_module_holding(&this_module_is_pinned);
  os::store(this_module_is_pinned, true);
}

/// Returns the process's one instance of a service. `own` is the calling module's candidate; the first
/// candidate to be offered wins, and its module is pinned. The compare-exchange pairs with the acquire load,
/// so every caller sees the winner fully initialized.
template <class Service>
PHASETRACE_DETAIL_PER_MODULE Service& service_of_process(service which, Service& own) noexcept {
  shared_state* state = linked_state();
  if (state == nullptr)
    return own;
  void*& slot = state->services[static_cast<std::size_t>(which)];
  void* installed = os::load(slot);
  if (PHASETRACE_DETAIL_UNLIKELY(installed == nullptr)) {
    pin_this_module();
    installed = os::claim<void*>(slot, &own);
  }
  return *static_cast<Service*>(installed);
}

/// True for one caller in the process.
PHASETRACE_DETAIL_PER_MODULE inline bool is_first_to_start(service part) noexcept {
  shared_state* state = linked_state();
  return state != nullptr &&
         os::exchange<void*>(state->services[static_cast<std::size_t>(part)], state) == nullptr;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
