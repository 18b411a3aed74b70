// Finding the one bus of the process from C, as link.hpp does from C++.
#pragma once

// NOLINTBEGIN(modernize-use-nullptr, modernize-redundant-void-arg, misc-definitions-in-headers)
#include <phasetrace/abi/bus.h>
#include <phasetrace/platform/shared_block.h>

PHASETRACE_DETAIL_BEGIN_C

#ifdef PHASETRACE_DISABLE

static inline const phasetrace_abi_bus* phasetrace_detail_bus_if_heard(uint32_t kinds) {
  (void)kinds;
  return 0;
}
static inline const phasetrace_abi_bus* phasetrace_detail_bus(void) { return 0; }
static inline const phasetrace_abi_bus* phasetrace_detail_started_bus(void) { return 0; }
#define PHASETRACE_DETAIL_MAY_BE_HEARD(kinds) 0

#else

/// The autostart headers define this function. It returns the process's state, and first creates the bus if
/// `makes_bus` is nonzero.
#ifdef PHASETRACE_DETAIL_WINDOWS // Windows has no weak functions, so autostart sets a pointer.
PHASETRACE_DETAIL_WEAK phasetrace_abi_state* (*phasetrace_abi_host_v1)(int makes_bus) = 0;
#else
PHASETRACE_DETAIL_WEAK phasetrace_abi_state* phasetrace_abi_host_v1(int makes_bus);
// Not on Windows, where gcc ignores `selectany` on a variable that was declared before.
extern PHASETRACE_DETAIL_PER_MODULE phasetrace_abi_state phasetrace_detail_unlinked, *phasetrace_detail_state;
#endif

/// A placeholder for the state until the module first uses the bus. All its `listening` bits are set, so the
/// first call takes the slow path and links the module, and the fast path needs no separate test for that.
PHASETRACE_DETAIL_WEAK phasetrace_abi_state phasetrace_detail_unlinked = {0, 0, UINT32_MAX, 0, 0, 0, 0, {0}};
PHASETRACE_DETAIL_WEAK phasetrace_abi_state* phasetrace_detail_state = &phasetrace_detail_unlinked;

#define PHASETRACE_DETAIL_MAY_BE_HEARD(kinds)                                                                \
  PHASETRACE_DETAIL_UNLIKELY(                                                                                \
      PHASETRACE_DETAIL_LOAD(PHASETRACE_DETAIL_LOAD(phasetrace_detail_state)->listening) & (kinds))

/// Finds the process's state, and caches the pointer for this module. Threads that race here store the same
/// pointer. The release store pairs with the acquire loads of `phasetrace_detail_state`.
PHASETRACE_DETAIL_RUNS_ONCE static inline phasetrace_abi_state* phasetrace_detail_link(void) {
  static phasetrace_abi_state unheard;
#ifdef PHASETRACE_DETAIL_SHARED_BLOCK
  void* found = PHASETRACE_DETAIL_SHARED_BLOCK(sizeof unheard, PHASETRACE_DETAIL_STATE_MARK);
#else
  void* found = phasetrace_abi_host_v1 ? phasetrace_abi_host_v1(0) : &unheard;
#endif
  if (!found)
    return &unheard;
  PHASETRACE_DETAIL_STORE(phasetrace_detail_state, (phasetrace_abi_state*)found);
  return (phasetrace_abi_state*)found;
}

PHASETRACE_DETAIL_HOT static inline const phasetrace_abi_state* phasetrace_detail_linked_state(void) {
  const phasetrace_abi_state* state = PHASETRACE_DETAIL_LOAD(phasetrace_detail_state);
  return PHASETRACE_DETAIL_UNLIKELY(state == &phasetrace_detail_unlinked) ? phasetrace_detail_link() : state;
}

/// Null until something has subscribed.
PHASETRACE_DETAIL_HOT static inline const phasetrace_abi_bus* phasetrace_detail_bus(void) {
  return PHASETRACE_DETAIL_LOAD(phasetrace_detail_linked_state()->bus);
}

/// Returns the bus if one of these kinds has a listener. Otherwise returns null, at a cost of two loads and a
/// branch.
PHASETRACE_DETAIL_HOT static inline const phasetrace_abi_bus* phasetrace_detail_bus_if_heard(uint32_t kinds) {
  const phasetrace_abi_state* state = PHASETRACE_DETAIL_LOAD(phasetrace_detail_state);
  if (!PHASETRACE_DETAIL_UNLIKELY(PHASETRACE_DETAIL_LOAD(state->listening) & kinds))
    return 0;
  if (PHASETRACE_DETAIL_UNLIKELY(state == &phasetrace_detail_unlinked) &&
      !(PHASETRACE_DETAIL_LOAD((state = phasetrace_detail_link())->listening) & kinds))
    return 0;
  return PHASETRACE_DETAIL_LOAD(state->bus);
}

/// Null if the process has no bus, and no code that could make one.
static inline const phasetrace_abi_bus* phasetrace_detail_started_bus(void) {
  if (phasetrace_abi_host_v1)
    phasetrace_abi_host_v1(1);
  return phasetrace_detail_bus();
}

#endif

PHASETRACE_DETAIL_END_C
// NOLINTEND(modernize-use-nullptr, modernize-redundant-void-arg, misc-definitions-in-headers)
