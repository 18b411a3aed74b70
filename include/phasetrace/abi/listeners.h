// Listeners, and the messages that a file which only emits never sees. messages.h has the rules for these
// structures.
#pragma once

// NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg)
#include <phasetrace/abi/messages.h>

/// As `finished_phase`.
typedef struct phasetrace_abi_phase {
  phasetrace_abi_message head;
  phasetrace_abi_text subject;
  int64_t subject_size;
  const struct phasetrace_abi_phase* parent;
  uint64_t id;
  uint32_t depth, name_id;
  uint64_t start_ticks, end_ticks;
  uint8_t adopted, by_exception;
  /// It has been paused or refiled. The second is the profiler's, for a phase that is paused.
  uint8_t has_moved, was_captured;
  /// Not 0 for what is no phase, but the start of this task's. Only `phasetrace_abi_move` has those.
  uint32_t task;
  uint64_t paused_ticks;
  /// The recorder's, for a phase that is paused: the time of the phases that have ended inside it.
  uint64_t inner_ticks;
  /// Also theirs: a bit for each that has recorded it.
  uint32_t recorded_by;
  /// The id of the `request_profile` in which it began, or 0. Those set it themselves.
  uint64_t request;
} phasetrace_abi_phase;

/// An amount that is added to a metric. It is also among the phase's attributes at its end.
typedef struct phasetrace_abi_metric {
  phasetrace_abi_message head;
  /// Null outside any.
  const phasetrace_abi_phase* phase;
  /// The phase is that of an adopted context.
  uint8_t is_adopted;
  phasetrace_abi_attribute added;
  /// A recorder may leave the address of an integer here. The bus may then add later amounts to it, with no
  /// message, while that phase stays where it is and cursors are not recalled.
  uint64_t** total;
} phasetrace_abi_metric;

/// A thread's innermost phases stop running, go on, or are filed in another place. A `move_reason` says
/// which.
typedef struct phasetrace_abi_move {
  phasetrace_abi_message head;
  uint32_t reason, count;
  /// Outermost first.
  phasetrace_abi_phase* const* phases;
  uint64_t ticks;
  /// The size that the first one had before it was refiled.
  int64_t earlier_size;
} phasetrace_abi_move;

/// As `call_event`.
typedef struct phasetrace_abi_call {
  phasetrace_abi_message head;
  uint32_t step, depth;
  phasetrace_abi_text categories;
  int64_t elapsed_ns;
  /// Puts the text together when it is first called.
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
  /// Atomic. The first holds the bits of a double.
  uint64_t ns_per_tick, calibrate_at;
} phasetrace_abi_clock;

struct phasetrace_abi_cursor;

/// What a subscriber hands to the bus, which then owns `object`.
typedef struct phasetrace_abi_listener {
  uint32_t size;
  /// The kinds that it asked for by name. A duration listener is also given ends of phases, but is not listed
  /// as a listener for them.
  uint32_t declared_kinds;
  void* object;
  void (*destroy)(void* object) PHASETRACE_DETAIL_NOEXCEPT;
  /// By `listener_kind`, with room for later ones; null for what it does not take.
  void (*deliver[24])(void* object, const phasetrace_abi_message* message) PHASETRACE_DETAIL_NOEXCEPT;
  phasetrace_abi_text prefix, label;
  uint8_t detect_exceptions;
  /// Whether `clear_listeners` removes it.
  uint8_t is_callback;
  /// It runs none of the host's code and never uses the bus. So whatever enters the bus meanwhile is a signal
  /// handler, and is dropped. It is told of that drop from inside the handler.
  uint8_t is_leaf;
  /// Null but for a recorder. Gives the calling thread's cursor, or null to be sent messages. The bus may use
  /// it in place of any beginning or end, until the listener is unsubscribed or calls `recall_cursors`.
  struct phasetrace_abi_cursor* (*lend)(void* object, const phasetrace_abi_thread* thread,
                                        uint32_t version)PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_listener;
// NOLINTEND(modernize-use-using, modernize-redundant-void-arg)
