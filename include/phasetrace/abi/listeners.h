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
} phasetrace_abi_phase;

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
  void (*deliver[16])(void* object, const phasetrace_abi_message* message) PHASETRACE_DETAIL_NOEXCEPT;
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
