// The one bus of a process, as any module calls it. messages.h has the rules for these structures.
//
//   module_link --> phasetrace_abi_state --> phasetrace_abi_bus --> the dispatcher, in the module that
//   one per module  one per process                                 subscribed first
#pragma once

// NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg)
#include <phasetrace/abi/messages.h>

/// One per PHASETRACE_PHASE in the source, so that its name is looked up once.
typedef struct phasetrace_abi_site {
  phasetrace_abi_text name;
  /// The bus's. Null at first.
  const void* known;
  /// The name is still to be read out of a function's signature.
  uint8_t is_signature;
} phasetrace_abi_site;

typedef struct phasetrace_abi_subject {
  phasetrace_abi_text text;
  /// Negative if unknown.
  int64_t size;
} phasetrace_abi_subject;

struct phasetrace_abi_clock;
struct phasetrace_abi_context;
struct phasetrace_abi_listener;
struct phasetrace_abi_phase;
struct phasetrace_abi_task;

/// A token identifies an open phase or adopted context; 0 means that there is nothing to end. Kinds and
/// reasons are the values of `listener_kind` and `drop_reason`.
typedef struct phasetrace_abi_bus {
  uint32_t size;
  void (*publish)(uint32_t kind, phasetrace_abi_message* message) PHASETRACE_DETAIL_NOEXCEPT;
  /// Signal-safe, for a handler that runs with signals blocked.
  void (*publish_from_signal)(uint32_t kind, phasetrace_abi_message* message) PHASETRACE_DETAIL_NOEXCEPT;
  void (*drop)(uint32_t reason) PHASETRACE_DETAIL_NOEXCEPT;

  uint64_t (*begin_bare)(phasetrace_abi_site* site) PHASETRACE_DETAIL_NOEXCEPT;
  uint64_t (*begin_at_site)(phasetrace_abi_site* site,
                            const phasetrace_abi_subject* about) PHASETRACE_DETAIL_NOEXCEPT;
  uint64_t (*begin_named)(phasetrace_abi_text name,
                          const phasetrace_abi_subject* about) PHASETRACE_DETAIL_NOEXCEPT;
  void (*end)(uint64_t token) PHASETRACE_DETAIL_NOEXCEPT;
  void (*annotate)(uint64_t token, const phasetrace_abi_attribute* added) PHASETRACE_DETAIL_NOEXCEPT;
  void (*count)(phasetrace_abi_text literal, int64_t amount) PHASETRACE_DETAIL_NOEXCEPT;
  /// For a name that is no literal, and so cannot be known by its address.
  void (*count_named)(phasetrace_abi_text name, int64_t amount) PHASETRACE_DETAIL_NOEXCEPT;
  /// An empty text, and a negative size, leave each as it is.
  void (*refile)(uint64_t token, const phasetrace_abi_subject* about) PHASETRACE_DETAIL_NOEXCEPT;
  /// Signal-safe. Null if there is none.
  const struct phasetrace_abi_phase* (*current_phase)(void)PHASETRACE_DETAIL_NOEXCEPT;
  const phasetrace_abi_thread* (*current_thread)(void)PHASETRACE_DETAIL_NOEXCEPT;

  struct phasetrace_abi_context* (*capture_context)(void)PHASETRACE_DETAIL_NOEXCEPT;
  void (*retain_context)(struct phasetrace_abi_context* context) PHASETRACE_DETAIL_NOEXCEPT;
  void (*release_context)(struct phasetrace_abi_context* context) PHASETRACE_DETAIL_NOEXCEPT;
  uint64_t (*adopt_context)(struct phasetrace_abi_context* context) PHASETRACE_DETAIL_NOEXCEPT;

  /// Makes the task if it is null. Unless it returns 0, call `leave_task`.
  uint64_t (*enter_task)(struct phasetrace_abi_task** task) PHASETRACE_DETAIL_NOEXCEPT;
  /// With a token of 0, it lets go of the task for good.
  void (*leave_task)(struct phasetrace_abi_task* task, uint64_t token) PHASETRACE_DETAIL_NOEXCEPT;
  uint64_t (*begin_span)(phasetrace_abi_text name,
                         const phasetrace_abi_subject* about) PHASETRACE_DETAIL_NOEXCEPT;
  void (*end_span)(uint64_t token) PHASETRACE_DETAIL_NOEXCEPT;

  /// Returns the listener's id, or 0 when there is no memory.
  uint64_t (*subscribe)(const struct phasetrace_abi_listener* listener) PHASETRACE_DETAIL_NOEXCEPT;
  /// Waits this long for the listener to return on other threads. If it has not, a later change destroys it.
  void (*unsubscribe)(uint64_t id, int64_t patience_ns) PHASETRACE_DETAIL_NOEXCEPT;
  void (*clear_callbacks)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// `visit` runs under the bus's lock.
  void (*list_listeners)(void (*visit)(void* data, uint64_t id,
                                       const struct phasetrace_abi_listener* listener),
                         void* data) PHASETRACE_DETAIL_NOEXCEPT;
  /// Whether the listener that this thread is calling has not been unsubscribed meanwhile.
  int (*is_callee_subscribed)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// Has each thread ask for its cursor again. It takes no lock.
  void (*recall_cursors)(void) PHASETRACE_DETAIL_NOEXCEPT;

  uint64_t (*drop_count)(uint32_t reason) PHASETRACE_DETAIL_NOEXCEPT;
  int64_t (*wall_ns)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// From two readings of the clock.
  int64_t (*ns_between)(uint64_t start, uint64_t end) PHASETRACE_DETAIL_NOEXCEPT;
  /// Where the calling thread, or its task or adopted context, keeps the id of its request. Null when there
  /// is no memory. Any listener may call it.
  uint64_t* (*request_of_thread)(void)PHASETRACE_DETAIL_NOEXCEPT;
  struct phasetrace_abi_clock* clock;
} phasetrace_abi_bus;

#define PHASETRACE_DETAIL_STATE_MARK 0x70686173U

/// Allocated by the first module that needs it, and never freed: it must outlive every module and thread. All
/// but its size and mark are atomic.
typedef struct phasetrace_abi_state {
  uint32_t size;
  /// Tells it from the state of release 1.0, which has zeros here.
  uint32_t mark;
  /// A bit for each kind that has a listener. Stored after the pointers below.
  uint32_t listening;
  /// Copies from the bus, which spare each PHASETRACE_PHASE a load and a test.
  uint64_t (*begin_bare)(phasetrace_abi_site* site) PHASETRACE_DETAIL_NOEXCEPT;
  void (*end)(uint64_t token) PHASETRACE_DETAIL_NOEXCEPT;
  void (*count)(phasetrace_abi_text literal, int64_t amount) PHASETRACE_DETAIL_NOEXCEPT;
  const phasetrace_abi_bus* bus;
  /// By `service`: see services.h.
  void* services[16];
} phasetrace_abi_state;
// NOLINTEND(modernize-use-using, modernize-redundant-void-arg)
