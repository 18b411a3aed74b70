// Telling why a thread enters the bus while it seems to be inside already.
//
//   A listener records something.                       That is delivered, one level deeper.
//   A signal handler has interrupted the library.       What it records is dropped, and counted.
//   A handler or a listener jumped out with `longjmp`.  The entry that it left is written off.
//
// Each entry notes its caller's place on the stack. A later entry that is no deeper cannot be inside it.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/runtime/bus/thread_list.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A listener may have switched to a fiber, whose addresses say nothing about the thread's stack.
inline bool are_on_own_stack(thread_state& thread, std::uintptr_t one, std::uintptr_t other) noexcept {
  // The flag comes first: finding the stack allocates, and the host's allocator may record.
  if (!std::exchange(thread.knows_stack, true))
    thread.stack = os::stack_of_this_thread();
  return thread.stack.end == 0 || (thread.stack.holds(one) && thread.stack.holds(other));
}

/// Whether the entry of this slot will never return. `here` is the place of a new one.
inline bool was_jumped_out_of(thread_state& thread, const delivery_slot& slot, std::uintptr_t here) noexcept {
  const bool is_outside = here >= slot.entered_at && !os::is_on_alternate_stack();
  if (slot.is_calling_out)
    return is_outside && are_on_own_stack(thread, here, slot.entered_at);
  return is_outside || !os::may_be_in_signal_handler();
}

struct entry_levels {
  /// The entries that have not returned, and those of them that still will.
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
