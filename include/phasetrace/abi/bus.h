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
  /// The bus caches the interned name here, atomically. Initialize it to null.
  const void* known;
  /// Nonzero if `name` is a function's signature, from which the bus extracts the name.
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
  /// Like `count`, for a name that is not a literal and so cannot be identified by its address.
  void (*count_named)(phasetrace_abi_text name, int64_t amount) PHASETRACE_DETAIL_NOEXCEPT;
  /// Changes an open phase's subject and size. An empty text keeps the subject, and a negative size keeps the
  /// size.
  void (*refile)(uint64_t token, const phasetrace_abi_subject* about) PHASETRACE_DETAIL_NOEXCEPT;
  /// These two are signal-safe. They return null if the thread has no open phase, or no state on the bus.
  const struct phasetrace_abi_phase* (*current_phase)(void)PHASETRACE_DETAIL_NOEXCEPT;
  const phasetrace_abi_thread* (*current_thread)(void)PHASETRACE_DETAIL_NOEXCEPT;

  struct phasetrace_abi_context* (*capture_context)(void)PHASETRACE_DETAIL_NOEXCEPT;
  void (*retain_context)(struct phasetrace_abi_context* context) PHASETRACE_DETAIL_NOEXCEPT;
  void (*release_context)(struct phasetrace_abi_context* context) PHASETRACE_DETAIL_NOEXCEPT;
  uint64_t (*adopt_context)(struct phasetrace_abi_context* context) PHASETRACE_DETAIL_NOEXCEPT;

  /// Creates the task if `*task` is null. If the result is not 0, pass it to `leave_task`.
  uint64_t (*enter_task)(struct phasetrace_abi_task** task) PHASETRACE_DETAIL_NOEXCEPT;
  /// Suspends the task. With a token of 0, it instead drops the owner's reference to the task.
  void (*leave_task)(struct phasetrace_abi_task* task, uint64_t token) PHASETRACE_DETAIL_NOEXCEPT;
  uint64_t (*begin_span)(phasetrace_abi_text name,
                         const phasetrace_abi_subject* about) PHASETRACE_DETAIL_NOEXCEPT;
  void (*end_span)(uint64_t token) PHASETRACE_DETAIL_NOEXCEPT;

  /// Returns the listener's id, or 0 when there is no memory.
  uint64_t (*subscribe)(const struct phasetrace_abi_listener* listener) PHASETRACE_DETAIL_NOEXCEPT;
  /// Waits up to `patience_ns` for the listener to return on other threads. If the listener is still running
  /// then, a later `subscribe` or `unsubscribe` destroys it.
  void (*unsubscribe)(uint64_t id, int64_t patience_ns) PHASETRACE_DETAIL_NOEXCEPT;
  void (*clear_callbacks)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// `visit` runs under the bus's lock.
  void (*list_listeners)(void (*visit)(void* data, uint64_t id,
                                       const struct phasetrace_abi_listener* listener),
                         void* data) PHASETRACE_DETAIL_NOEXCEPT;
  /// Whether the listener that this thread is calling is still subscribed.
  int (*is_callee_subscribed)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// Makes every thread ask the recorder for its cursor again. It takes no lock.
  void (*recall_cursors)(void) PHASETRACE_DETAIL_NOEXCEPT;

  uint64_t (*drop_count)(uint32_t reason) PHASETRACE_DETAIL_NOEXCEPT;
  int64_t (*wall_ns)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// The nanoseconds between two readings of the clock.
  int64_t (*ns_between)(uint64_t start, uint64_t end) PHASETRACE_DETAIL_NOEXCEPT;
  /// The address of the current request's id, which belongs to the calling thread, or to its running task or
  /// adopted context. Null when there is no memory. Any listener may call it.
  uint64_t* (*request_of_thread)(void)PHASETRACE_DETAIL_NOEXCEPT;
  struct phasetrace_abi_clock* clock;
} phasetrace_abi_bus;

#define PHASETRACE_DETAIL_STATE_MARK 0x70686173U

/// Allocated by the first module that needs it, and never freed: it must outlive every module and thread.
/// Every member but `size` and `mark` is accessed atomically, with acquire loads and at least release stores.
typedef struct phasetrace_abi_state {
  uint32_t size;
  /// PHASETRACE_DETAIL_STATE_MARK. The state of release 1.0 has zeros here.
  uint32_t mark;
  /// A bit for each kind that has a listener. It is stored after the pointers below, so a thread that sees a
  /// bit may call through them without a null check. A thread that races with a subscription may miss the
  /// bit, and its phase or message is then not delivered.
  uint32_t listening;
  /// Copies of the hottest function pointers in `bus`, which save each PHASETRACE_PHASE a load and a test.
  uint64_t (*begin_bare)(phasetrace_abi_site* site) PHASETRACE_DETAIL_NOEXCEPT;
  void (*end)(uint64_t token) PHASETRACE_DETAIL_NOEXCEPT;
  void (*count)(phasetrace_abi_text literal, int64_t amount) PHASETRACE_DETAIL_NOEXCEPT;
  const phasetrace_abi_bus* bus;
  /// Indexed by `service`: see services.h.
  void* services[16];
} phasetrace_abi_state;
// NOLINTEND(modernize-use-using, modernize-redundant-void-arg)
