// What a process has one of, above the bus: its sessions, tracer, counter and profiler. messages.h has the
// rules for these structures. The first module to offer one serves them all, and is pinned.
#pragma once

// NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg)
#include <phasetrace/abi/messages.h>

// Sessions.

typedef struct phasetrace_abi_session {
  uint32_t size;
  /// The environment started it, so it belongs to whoever launched the program.
  uint8_t is_automatic;
  /// Atomic.
  struct phasetrace_abi_session* next;
  /// Atomic. 0 once it is finalized. Whoever takes the id does the finalizing.
  uint64_t listener_id;
  /// Absolute, or empty.
  const char* folder;

  void* self;
  void (*set_active)(void* self, int is_active) PHASETRACE_DETAIL_NOEXCEPT;
  /// The file of this process's recording, or empty.
  phasetrace_abi_text (*path)(void* self) PHASETRACE_DETAIL_NOEXCEPT;
  /// Keeps it alive for `finalize`.
  void (*retain)(void* self) PHASETRACE_DETAIL_NOEXCEPT;
  /// Takes the id that was in `listener_id`, and undoes one `retain`.
  void (*finalize)(void* self, uint64_t listener_id) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_session;

/// Each change to the chain is one store, so a forked child finds it whole.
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

/// Where a thread is among its traced calls. Each call puts back what it found, which also makes good the
/// ends that `longjmp` skipped inside it.
typedef struct phasetrace_abi_trace_position {
  /// Of the innermost call, shown or not. Null for none.
  const phasetrace_abi_kept_list* categories;
  /// The calls that are shown.
  uint32_t depth;
  /// Whether the innermost call is past the depth limit.
  uint8_t is_too_deep;
} phasetrace_abi_trace_position;

typedef struct phasetrace_abi_tracing_thread {
  uint32_t size;
  phasetrace_abi_trace_position position;
  /// 0, or the place on the stack below which a formatter, listener or sink runs. Traced functions run
  /// untraced there.
  uintptr_t busy_below;
  /// The same for a sink, which must not be entered again.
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

/// Why something failed. The caller provides it, and a function that fills it in returns 0.
typedef struct phasetrace_abi_problem {
  uint32_t size;
  /// It is on standard error already.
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
  /// Takes charge of the back end and the log, whatever the outcome. A back end whose `self` is null stands
  /// for the one that the launcher chose, or else the sampler.
  int (*enable)(const phasetrace_abi_profiler_settings* settings, const phasetrace_abi_backend* backend,
                const phasetrace_abi_log* log, phasetrace_abi_problem* problem) PHASETRACE_DETAIL_NOEXCEPT;
  void (*disable)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// Atomic. The counts are by `capture_outcome`.
  uint32_t is_running;
  uint64_t counts[8];
} phasetrace_abi_profiler;

/// What a module of `phasetrace run --backend` exports as `phasetrace_backend_module_v1`. Programs of every
/// release load it, so it grows under a new name. Threads are as for `profiler_backend`.
typedef struct phasetrace_abi_backend_module {
  /// Returns null, or why it cannot be used; that text is valid until the next call.
  const char* (*open)(void)PHASETRACE_DETAIL_NOEXCEPT;
  /// Once for each `open` that succeeded.
  void (*close)(void) PHASETRACE_DETAIL_NOEXCEPT;
  /// `label` is what the tool knows the collection by, or is empty. `depth` is that of the capture.
  void (*start)(const char* label, uint32_t depth) PHASETRACE_DETAIL_NOEXCEPT;
  void (*stop)(void) PHASETRACE_DETAIL_NOEXCEPT;
} phasetrace_abi_backend_module;

/// A module may export one as `phasetrace_backend_failure_v1`. It is called after `stop`, and returns null,
/// or why that capture failed.
typedef const char* (*phasetrace_abi_backend_failure)(void)PHASETRACE_DETAIL_NOEXCEPT;
// NOLINTEND(modernize-use-using, modernize-redundant-void-arg)
