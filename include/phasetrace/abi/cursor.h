// A thread's place in a recording, which the recorder lends to the bus. The bus then counts and times the
// usual phase itself, with no message. messages.h has the rules for these structures.
#pragma once

// NOLINTBEGIN(modernize-use-using)
#include <phasetrace/abi/listeners.h>

/// One name under one outer step: the call tree without its subjects. It is open at most once at a time.
typedef struct phasetrace_abi_step {
  /// What began first inside it, and what began after it, the last time. Never null.
  struct phasetrace_abi_step *first_inner, *next;
  struct phasetrace_abi_step* outer;
  /// The node record of its latest call, and that of the outer step at the time.
  void *node, *outer_node;
  /// While it is open: its phase, and the time of the calls that have ended directly inside.
  uint64_t phase_id, inner_ticks;
  /// Its name, if `node` is also right for a phase with no subject or size of its own; otherwise 0.
  uint32_t bare_name_id;
  uint32_t node_number;
} phasetrace_abi_step;

/// Where the next entry of the timeline goes.
typedef struct phasetrace_abi_window {
  char* next;
  /// Before this, a short phase needs no further check.
  char* short_limit;
  uint64_t previous_end;
  /// The chunk's `progress`, which is the end of what is written plus the second member.
  uint64_t* progress;
  uint64_t address_to_progress;
} phasetrace_abi_window;

/// Times are ticks. All but `origin` and `latest` count from the origin.
typedef struct phasetrace_abi_cursor {
  /// The innermost open step, or the root.
  phasetrace_abi_step* top;
  /// `first_inner` of the step that began last, or `next` of the one that ended last.
  phasetrace_abi_step** expected;
  uint64_t origin, latest, nanosecond, granularity, calibrate_at;
  uint64_t* thinned;
  phasetrace_abi_window window;
  /// The step under `top` for a phase that is about to begin, with its node. Null if there is no room.
  phasetrace_abi_step* (*find)(struct phasetrace_abi_cursor* cursor,
                               const phasetrace_abi_phase* phase)PHASETRACE_DETAIL_NOEXCEPT;
  /// Does the rest for a call that has been added to its node: attributes, a long entry, calibration.
  void (*finish)(struct phasetrace_abi_cursor* cursor, const phasetrace_abi_step* step,
                 const phasetrace_abi_phase* phase, uint64_t duration) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_cursor;
// NOLINTEND(modernize-use-using)
