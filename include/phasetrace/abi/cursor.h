// A thread's write position in a recording, which the recorder lends to the bus. The bus then counts and
// times most phases itself, without sending a message. messages.h has the rules for these structures.
#pragma once

// NOLINTBEGIN(modernize-use-using)
#include <phasetrace/abi/listeners.h>

/// One name under one outer step. Steps form the call tree without its subjects, in memory only, and cache
/// the node records in the file. A step is open at most once at a time.
typedef struct phasetrace_abi_step {
  /// Predictions from the previous visit: the step that began first inside this step, and the step that began
  /// after this step ended. Never null.
  struct phasetrace_abi_step *first_inner, *next;
  struct phasetrace_abi_step* outer;
  /// The node record of this step's latest call, and the outer step's node record at that time.
  void *node, *outer_node;
  /// While the step is open: the id of its phase, and the total time of the calls that have ended directly
  /// inside it.
  uint64_t phase_id, inner_ticks;
  /// The step's name id, if a phase with no subject or size of its own may reuse `node`; otherwise 0.
  uint32_t bare_name_id;
  uint32_t node_number;
} phasetrace_abi_step;

/// Where the next entry of the timeline goes.
typedef struct phasetrace_abi_window {
  char* next;
  /// While `next < short_limit`, a packed entry may be appended with no other check.
  char* short_limit;
  uint64_t previous_end;
  /// The window chunk's `progress` word. To publish the bytes up to the address `end`:
  ///
  ///     *progress = (uintptr_t)end + address_to_progress;
  uint64_t* progress;
  uint64_t address_to_progress;
} phasetrace_abi_window;

/// Times are in ticks. `origin` and `latest` are readings of the clock, and `calibrate_at` counts from
/// `origin`. `nanosecond` and `granularity` are durations.
typedef struct phasetrace_abi_cursor {
  /// The innermost open step, or the root.
  phasetrace_abi_step* top;
  /// Points to the prediction for the next phase: `first_inner` of a step that has just begun, or `next` of a
  /// step that has just ended.
  phasetrace_abi_step** expected;
  uint64_t origin, latest, nanosecond, granularity, calibrate_at;
  uint64_t* thinned;
  phasetrace_abi_window window;
  /// Finds or creates the step under `top`, and its node, for a phase that is about to begin. Returns null if
  /// the recording has no room.
  phasetrace_abi_step* (*find)(struct phasetrace_abi_cursor* cursor,
                               const phasetrace_abi_phase* phase)PHASETRACE_DETAIL_NOEXCEPT;
  /// The slow part of ending a call, after its time was added to its node: recording attributes, writing a
  /// timeline entry that cannot be packed, and calibrating the clock.
  void (*finish)(struct phasetrace_abi_cursor* cursor, const phasetrace_abi_step* step,
                 const phasetrace_abi_phase* phase, uint64_t duration) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_cursor;
// NOLINTEND(modernize-use-using)
