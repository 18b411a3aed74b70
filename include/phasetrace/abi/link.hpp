// Finding the one bus of the process. A file that only records phases and messages compiles no other part of
// the bus.
#pragma once

#include <phasetrace/abi/bus.h>
#include <phasetrace/abi/convert.hpp>
#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/shared_block.h>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

using phase_token = std::uint64_t;
using phase_site = phasetrace_abi_site;
using dispatch_table = phasetrace_abi_bus;
using shared_state = phasetrace_abi_state;

constexpr std::uint32_t bit_of(listener_kind kind) noexcept { return 1U << to_raw(kind); }
constexpr std::uint32_t phase_bits = bit_of(listener_kind::phase_begin) | bit_of(listener_kind::phase_end);

PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline phase_token
link_and_begin(phase_site* site) noexcept;
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline void link_and_end(phase_token token) noexcept;

/// A placeholder for the state until the module first uses the bus. All its `listening` bits are set, so the
/// first call takes the slow path and links the module, and the fast path needs no separate test for that.
PHASETRACE_DETAIL_PER_MODULE inline shared_state unlinked_state{
    sizeof(shared_state), 0, ~0U, link_and_begin, link_and_end, nullptr, nullptr, {}};
PHASETRACE_DETAIL_PER_MODULE inline shared_state* module_link = &unlinked_state;

/// Points `module_link` to the process's state, and returns that state. Returns null only when there is no
/// memory. The compare-exchange pairs with the acquire load in `state_so_far`; if threads race, all use the
/// winner's state.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline shared_state* link_module() noexcept {
#ifdef PHASETRACE_DETAIL_SHARED_BLOCK
  auto* found = static_cast<shared_state*>(
      PHASETRACE_DETAIL_SHARED_BLOCK(sizeof(shared_state), PHASETRACE_DETAIL_STATE_MARK));
  return found != nullptr ? os::claim(module_link, found, &unlinked_state) : nullptr;
#else
  auto* own = static_cast<shared_state*>(os::allocate(sizeof(shared_state)));
  if (own == nullptr)
    return nullptr;
  own->size = sizeof(shared_state);
  own->mark = PHASETRACE_DETAIL_STATE_MARK;
  shared_state* linked = os::claim(module_link, own, &unlinked_state);
  if (linked != own)
    os::deallocate(own);
  return linked;
#endif
}

inline phase_token link_and_begin(phase_site* site) noexcept {
  const shared_state* state = link_module();
  return state != nullptr && (os::load(state->listening) & phase_bits) != 0
             ? os::load(state->begin_bare)(site)
             : 0;
}

/// Ends a phase that began in another module, when this module has not used the bus yet.
inline void link_and_end(phase_token token) noexcept {
  if (const shared_state* state = link_module())
    os::load(state->end)(token);
}

/// The module's state, without linking: the result may still be `unlinked_state`.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT inline shared_state& state_so_far() noexcept {
  return *os::load(module_link);
}

PHASETRACE_DETAIL_PER_MODULE inline shared_state* linked_state() noexcept {
  shared_state* state = &state_so_far();
  return PHASETRACE_DETAIL_UNLIKELY(state == &unlinked_state) ? link_module() : state;
}

PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline bool
link_and_check(std::uint32_t bits) noexcept {
  const shared_state* state = link_module();
  return state != nullptr && (os::load(state->listening) & bits) != 0;
}

/// Whether a listener wants any of these kinds. This is the whole cost of instrumentation that is off: two
/// loads and a branch. Once it has returned true, `dispatcher_if_linked()` is not null in this module.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT inline bool listening(std::uint32_t bits) noexcept {
  const std::uint32_t kinds = os::load(state_so_far().listening);
  return PHASETRACE_DETAIL_UNLIKELY((kinds & bits) != 0) &&
         (!PHASETRACE_DETAIL_UNLIKELY(kinds == ~0U) || link_and_check(bits));
}

/// Null until something has subscribed.
PHASETRACE_DETAIL_PER_MODULE inline const dispatch_table* dispatcher_if_any() noexcept {
  const shared_state* state = linked_state();
  return state != nullptr ? os::load(state->bus) : nullptr;
}

/// Like `dispatcher_if_any`, but signal-safe, because it does not link the module. So it also returns null
/// until this module's first use of the bus.
///
/// The loader may bind a function that is not PHASETRACE_DETAIL_PER_MODULE to another module's copy, and that
/// module may not be linked yet. So such a function must call `listening` itself before it calls this.
PHASETRACE_DETAIL_PER_MODULE inline const dispatch_table* dispatcher_if_linked() noexcept {
  return os::load(state_so_far().bus);
}

/// Tells the bus of a loss, if there is a bus.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_OUT_OF_LINE inline void
count_drop(drop_reason reason) noexcept {
  if (const dispatch_table* bus = dispatcher_if_any())
    bus->drop(to_raw(reason));
}

} // namespace detail

/// In the portable mode, where modules cannot find each other, the host passes its `bus_handle()` to each
/// plugin, which calls `attach` before anything else from this library. Otherwise neither is needed.
PHASETRACE_DETAIL_PER_MODULE inline void* bus_handle() noexcept { return detail::linked_state(); }

/// False if the calling module already uses another bus, or the handle is one of release 1.0.
PHASETRACE_DETAIL_PER_MODULE inline bool attach(void* handle) noexcept {
  auto* state = static_cast<detail::shared_state*>(handle);
  return state != nullptr && state->mark == PHASETRACE_DETAIL_STATE_MARK &&
         detail::os::claim(detail::module_link, state, &detail::unlinked_state) == state;
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
