// What crosses the bus.
//
// The .h files of this folder are all that the modules of a process share. They are plain C, so modules may
// be built by any compiler, with any C++ library, and by any release since 1.1. They are not for users' code.
//
// A structure that is passed by pointer starts with its `size` in bytes, and grows only at its end. Test the
// size before using a member that was added later. The small ones that are passed by value never change.
#pragma once

// NOLINTBEGIN(modernize-use-using)
#include <stddef.h>
#include <stdint.h>

#ifdef __cpp_noexcept_function_type
#define PHASETRACE_DETAIL_NOEXCEPT noexcept
#else
#define PHASETRACE_DETAIL_NOEXCEPT
#endif

/// Borrowed, and not null-terminated.
typedef struct phasetrace_abi_text {
  const char* data;
  size_t size;
} phasetrace_abi_text;

typedef struct phasetrace_abi_value {
  union {
    phasetrace_abi_text text;
    /// Also a bool.
    int64_t integer;
    double real;
  } as;
  /// A `value_type`.
  uint8_t type;
} phasetrace_abi_value;

typedef struct phasetrace_abi_attribute {
  phasetrace_abi_text key;
  phasetrace_abi_value value;
  /// An `attribute_role`, and a `measure`.
  uint8_t role, measure;
  /// Nonzero if the whole value came from PHASETRACE_COUNT.
  uint8_t is_counter;
} phasetrace_abi_attribute;

/// The sender keeps the attributes in its own layout, and `read` converts one at a time. So a list of any
/// length is sent without a copy.
typedef struct phasetrace_abi_attributes {
  size_t count;
  const void* items;
  void (*read)(const void* items, size_t index, phasetrace_abi_attribute* into) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_attributes;

/// The first members are those of `thread_info`.
typedef struct phasetrace_abi_thread {
  uint32_t size, id, index;
  /// How many adopted contexts and running tasks it has open.
  uint32_t adoptions;
  uint64_t serial;
  /// Changes whenever one of the thread's open phases is modified, or the thread adopts a context. Never 0.
  uint64_t revision;
} phasetrace_abi_thread;

/// An event, and the start of every other message.
typedef struct phasetrace_abi_message {
  /// The size in bytes of the whole message that starts with this structure.
  uint32_t size;
  phasetrace_abi_text name;
  phasetrace_abi_attributes attributes;
  /// Set by the bus.
  const phasetrace_abi_thread* thread;
} phasetrace_abi_message;

/// A scalar; a duration or time span, whose value is its nanoseconds; or a drop, whose value is its reason.
typedef struct phasetrace_abi_reading {
  phasetrace_abi_message head;
  phasetrace_abi_value value;
  /// A time span's start, since the Unix epoch.
  int64_t start_ns;
} phasetrace_abi_reading;

/// Announces that the thread's next phase is a profiled phase. It is sent before the phase begins, so that
/// the time to start a profiler is not charged to the phase.
typedef struct phasetrace_abi_profiled_phase {
  phasetrace_abi_message head;
  /// Its own subject, if it has one.
  phasetrace_abi_text subject;
} phasetrace_abi_profiled_phase;

// NOLINTEND(modernize-use-using)
