// Listeners, and the message types that a file which only records does not need. messages.h has the rules for
// these structures.
#pragma once

// NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg)
#include <phasetrace/abi/messages.h>

/// The C form of `finished_phase`.
typedef struct phasetrace_abi_phase {
  phasetrace_abi_message head;
  phasetrace_abi_text subject;
  int64_t subject_size;
  const struct phasetrace_abi_phase* parent;
  uint64_t id;
  uint32_t depth, name_id;
  uint64_t start_ticks, end_ticks;
  uint8_t adopted, by_exception;
  /// `has_moved`: the phase has been paused or refiled. `was_captured`: the profiler sets it when the phase
  /// is paused during a capture, and starts a new capture when the phase resumes.
  uint8_t has_moved, was_captured;
  /// 0 for a phase. Otherwise this structure marks the start of the task with this number. Such markers
  /// appear only in a `phasetrace_abi_move`.
  uint32_t task;
  uint64_t paused_ticks;
  /// Set by the recorder when the phase is paused: the total time of the phases that have ended inside it.
  uint64_t inner_ticks;
  /// Also set at a pause: a bit for each recorder that has recorded the phase.
  uint32_t recorded_by;
  /// The id of the `request_profile` in which the phase began, or 0. The listener for requests sets it.
  uint64_t request;
} phasetrace_abi_phase;

/// An amount that is added to a metric. It is also among the phase's attributes at its end.
typedef struct phasetrace_abi_metric {
  phasetrace_abi_message head;
  /// Null outside any phase.
  const phasetrace_abi_phase* phase;
  /// The phase is that of an adopted context.
  uint8_t is_adopted;
  phasetrace_abi_attribute added;
  /// A recorder may store the address of its integer sum in `*total`. The bus may then add later amounts to
  /// that sum directly, without a message, until the phase ends or moves, or cursors are recalled.
  uint64_t** total;
} phasetrace_abi_metric;

/// A thread's innermost phases are paused, resumed, or refiled under another subject. `reason` is a
/// `move_reason`.
typedef struct phasetrace_abi_move {
  phasetrace_abi_message head;
  uint32_t reason, count;
  /// Outermost first.
  phasetrace_abi_phase* const* phases;
  uint64_t ticks;
  /// The size that `phases[0]` had before it was refiled.
  int64_t earlier_size;
} phasetrace_abi_move;

/// The C form of `call_event`.
typedef struct phasetrace_abi_call {
  phasetrace_abi_message head;
  uint32_t step, depth;
  phasetrace_abi_text categories;
  int64_t elapsed_ns;
  /// Returns the line's text, which is formatted on the first call.
  phasetrace_abi_text (*render)(void* source) PHASETRACE_DETAIL_NOEXCEPT;
  void* source;
} phasetrace_abi_call;

/// `tick_clock` says what these mean.
typedef struct phasetrace_abi_clock {
  uint32_t size;
  /// Null for the processor's counter.
  uint64_t (*source)(void) PHASETRACE_DETAIL_NOEXCEPT;
  uint64_t origin_ticks;
  int64_t origin_steady_ns, origin_wall_ns;
  /// Atomic: see `tick_clock::ns_per_tick`. `ns_per_tick` holds the bits of a double.
  uint64_t ns_per_tick, calibrate_at;
} phasetrace_abi_clock;

struct phasetrace_abi_cursor;

/// What a subscriber hands to the bus, which then owns `object`.
typedef struct phasetrace_abi_listener {
  uint32_t size;
  /// A bit for each kind that the listener asked for, as `listeners()` reports it. `deliver` may have more: a
  /// listener for durations also receives the ends of phases.
  uint32_t declared_kinds;
  void* object;
  void (*destroy)(void* object) PHASETRACE_DETAIL_NOEXCEPT;
  /// Indexed by `listener_kind`, with room for future kinds. Null for a kind that the listener does not take.
  void (*deliver[24])(void* object, const phasetrace_abi_message* message) PHASETRACE_DETAIL_NOEXCEPT;
  phasetrace_abi_text prefix, label;
  uint8_t detect_exceptions;
  /// Whether `clear_listeners` removes it.
  uint8_t is_callback;
  /// A leaf listener runs none of the host's code and never calls the bus. So any call that enters the bus
  /// while a leaf runs comes from a signal handler, and is dropped. Leaf listeners receive that drop inside
  /// the signal handler.
  uint8_t is_leaf;
  /// Null unless the listener is a recorder. Returns the calling thread's cursor, or null to receive messages
  /// instead. The bus may use the cursor instead of sending any beginning or end of a phase, until the
  /// listener is unsubscribed or calls `recall_cursors`.
  struct phasetrace_abi_cursor* (*lend)(void* object, const phasetrace_abi_thread* thread,
                                        uint32_t version)PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_listener;
// NOLINTEND(modernize-use-using, modernize-redundant-void-arg)
