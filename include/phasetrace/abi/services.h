// The process-wide singletons other than the bus: the list of sessions, the tracer, the block counter and the
// profiler. The first module to offer a singleton provides it to all modules, and is pinned in memory.
// messages.h has the rules for these structures.
#pragma once

// NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg)
#include <phasetrace/abi/messages.h>

// Sessions.

typedef struct phasetrace_abi_session {
  uint32_t size;
  /// The environment started it, so it belongs to whoever launched the program.
  uint8_t is_automatic;
  /// Guarded by the list's lock: see `phasetrace_abi_sessions`.
  struct phasetrace_abi_session* next;
  /// Atomic. 0 once the session is finalized. The thread that exchanges the id for 0 must finalize the
  /// session.
  uint64_t listener_id;
  /// Absolute, or empty.
  const char* folder;

  void* self;
  void (*set_active)(void* self, int is_active) PHASETRACE_DETAIL_NOEXCEPT;
  /// The file of this process's recording, or empty.
  phasetrace_abi_text (*path)(void* self) PHASETRACE_DETAIL_NOEXCEPT;
  /// Adds a reference, which keeps the session alive until `finalize`.
  void (*retain)(void* self) PHASETRACE_DETAIL_NOEXCEPT;
  /// Pass the id that was taken from `listener_id`. It also drops the reference that `retain` added.
  void (*finalize)(void* self, uint64_t listener_id) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_session;

/// A linked list, guarded by `lock`. Each insertion or removal takes effect in one release store, so a forked
/// child inherits a valid list even if another thread held the lock.
typedef struct phasetrace_abi_sessions {
  uint32_t size, lock;
  phasetrace_abi_session* first;
} phasetrace_abi_sessions;

/// See late_source.hpp.
typedef struct phasetrace_abi_late_source {
  uint32_t size;
  void (*flush)(int takes_everything) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_late_source;

// The tracer.

/// A list of categories or of rules. It is never changed or freed, so any thread may read it at any time.
typedef struct phasetrace_abi_kept_list {
  uint32_t size;
  const struct phasetrace_abi_kept_list* next;
  phasetrace_abi_text text;
} phasetrace_abi_kept_list;

/// A thread's position among its traced calls. Each call restores the position that it found, which also
/// corrects for inner calls whose ends a `longjmp` skipped.
typedef struct phasetrace_abi_trace_position {
  /// The categories of the innermost traced call, whether or not that call is shown. Null for none.
  const phasetrace_abi_kept_list* categories;
  /// The number of open calls that are shown.
  uint32_t depth;
  /// Whether the innermost call is past the depth limit.
  uint8_t is_too_deep;
} phasetrace_abi_trace_position;

typedef struct phasetrace_abi_tracing_thread {
  uint32_t size;
  phasetrace_abi_trace_position position;
  /// While a formatter, listener or sink runs: the stack address below which it runs. Otherwise 0. Traced
  /// functions that are called below this address run untraced.
  uintptr_t busy_below;
  /// Like `busy_below`, but only for a sink, which must not be re-entered.
  uintptr_t logging_below;
} phasetrace_abi_tracing_thread;

/// The members after `this_thread` are atomic.
typedef struct phasetrace_abi_tracer {
  uint32_t size;
  phasetrace_abi_tracing_thread* (*this_thread)(void)PHASETRACE_DETAIL_NOEXCEPT;
  size_t depth_limit, value_limit;
  /// Null chooses every call.
  const phasetrace_abi_kept_list* rules;
  const phasetrace_abi_kept_list* kept;
} phasetrace_abi_tracer;

// The counter of basic blocks.

typedef struct phasetrace_abi_block_counter {
  uint32_t size;
  /// Signal-safe, and not counted itself.
  volatile uint64_t* (*of_this_thread)(void)PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_block_counter;

// The profiler. These mirror `profiler_settings`, `capture` and `profiler_backend`.

typedef struct phasetrace_abi_profiler_settings {
  uint32_t size;
  double rate_hz;
  uint64_t period_cycles;
  size_t max_stack;
  double max_seconds, fraction;
  phasetrace_abi_text filter, directory;
  uint8_t all_phases, all_threads, use_timer;
} phasetrace_abi_profiler_settings;

typedef struct phasetrace_abi_profiler_setup {
  uint32_t size;
  const phasetrace_abi_profiler_settings* settings;
  phasetrace_abi_text tag, user;
} phasetrace_abi_profiler_setup;

typedef struct phasetrace_abi_capture {
  uint32_t size, depth;
  uint64_t id;
  phasetrace_abi_text phase, subject;
  const phasetrace_abi_thread* thread;
} phasetrace_abi_capture;

/// The reason for a failure. The caller provides the structure, and a function that fills it in returns 0.
typedef struct phasetrace_abi_problem {
  uint32_t size;
  /// Nonzero if the reason has already been printed on standard error.
  uint8_t is_reported;
  size_t length;
  char text[1024];
} phasetrace_abi_problem;

typedef struct phasetrace_abi_backend {
  uint32_t size;
  void* self;
  int (*available)(void* self, const phasetrace_abi_profiler_setup* setup,
                   phasetrace_abi_problem* problem) PHASETRACE_DETAIL_NOEXCEPT;
  int (*start)(void* self, const phasetrace_abi_capture* begun,
               phasetrace_abi_problem* problem) PHASETRACE_DETAIL_NOEXCEPT;
  int (*stop)(void* self, const phasetrace_abi_capture* ended,
              phasetrace_abi_problem* problem) PHASETRACE_DETAIL_NOEXCEPT;
  /// Valid until the next call.
  phasetrace_abi_text (*result)(void* self) PHASETRACE_DETAIL_NOEXCEPT;
  void (*destroy)(void* self) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_backend;

/// Levels are the values of `profiler_log_level`.
typedef struct phasetrace_abi_log {
  uint32_t size, least_level;
  /// Null for standard error.
  void* self;
  void (*write)(void* self, uint32_t level, phasetrace_abi_text line) PHASETRACE_DETAIL_NOEXCEPT;
  void (*destroy)(void* self) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_log;

typedef struct phasetrace_abi_profiler {
  uint32_t size;
  /// Takes ownership of the back end and the log, even if it fails. If `backend->self` is null, it uses the
  /// back end that the launcher chose, or else the sampler.
  int (*enable)(const phasetrace_abi_profiler_settings* settings, const phasetrace_abi_backend* backend,
                const phasetrace_abi_log* log, phasetrace_abi_problem* problem) PHASETRACE_DETAIL_NOEXCEPT;
  void (*disable)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// Both are atomic. `counts` is indexed by `capture_outcome`.
  uint32_t is_running;
  uint64_t counts[8];
} phasetrace_abi_profiler;

/// What a module of `phasetrace run --backend` exports as `phasetrace_backend_module_v1`. Programs of every
/// release load such modules, so a larger structure needs a new symbol name. The thread rules are those of
/// `profiler_backend`.
typedef struct phasetrace_abi_backend_module {
  /// Returns null on success. Otherwise returns the reason, which is valid until the next call.
  const char* (*open)(void)PHASETRACE_DETAIL_NOEXCEPT;
  /// Once for each `open` that succeeded.
  void (*close)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// `label` is the tool's name for this collection, or is empty. `depth` is the capture's depth.
  void (*start)(const char* label, uint32_t depth) PHASETRACE_DETAIL_NOEXCEPT;
  void (*stop)(void) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_backend_module;

/// A module may export one as `phasetrace_backend_failure_v1`. It is called after `stop`, and returns null,
/// or why that capture failed.
typedef const char* (*phasetrace_abi_backend_failure)(void)PHASETRACE_DETAIL_NOEXCEPT;
// NOLINTEND(modernize-use-using, modernize-redundant-void-arg)
