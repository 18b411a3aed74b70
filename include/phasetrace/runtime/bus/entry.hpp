// Detecting re-entry. An *entry* is one call into the bus that has not returned yet. A thread can enter while
// it seems to be inside already, for three reasons:
//
//   A listener records something.                  The new message is delivered, one level deeper.
//   A signal handler interrupted the library.      What the handler records is dropped, and counted.
//   A handler or a listener left by `longjmp`.     The abandoned entry is written off: its slot is freed.
//
// To tell these apart, each entry saves its caller's stack pointer. The stack grows down, so a new entry
// whose stack pointer is not lower cannot be nested inside the saved entry.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/runtime/bus/thread_list.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Whether both addresses lie in the thread's own stack; also true if that stack's bounds are unknown. A
/// listener may have switched to a fiber, and addresses on different stacks cannot be compared.
inline bool are_on_own_stack(thread_state& thread, std::uintptr_t one, std::uintptr_t other) noexcept {
  // Set the flag first to prevent recursion: finding the stack allocates, and the host's allocator may call
  // the bus.
  if (!std::exchange(thread.knows_stack, true))
    thread.stack = os::stack_of_this_thread();
  return thread.stack.end == 0 || (thread.stack.holds(one) && thread.stack.holds(other));
}

/// Whether the entry in `slot` was abandoned and will never return. `here` is the new entry's stack pointer.
inline bool was_jumped_out_of(thread_state& thread, const delivery_slot& slot, std::uintptr_t here) noexcept {
  const bool is_outside = here >= slot.entered_at && !os::is_on_alternate_stack();
  if (slot.is_calling_out)
    return is_outside && are_on_own_stack(thread, here, slot.entered_at);
  return is_outside || !os::may_be_in_signal_handler();
}

struct entry_levels {
  /// `open` counts the entries that have not returned. The first `live` of them have not been abandoned.
  std::size_t open, live;
};

PHASETRACE_DETAIL_COLD inline entry_levels count_entries(thread_state& thread, std::uintptr_t here) noexcept {
  std::size_t open = 0;
  while (thread.slots[open].entered_at != 0)
    ++open;
  std::size_t live = open;
  while (live != 0 && was_jumped_out_of(thread, thread.slots[live - 1], here))
    --live;
  return {open, live};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
