// What a profiler needs from the bus besides phases, and the samples that it sends back.
#pragma once

// NOLINTBEGIN(modernize-use-using)
#include <phasetrace/abi/listeners.h>

/// This thread is about to adopt a context.
typedef struct phasetrace_abi_adoption {
  phasetrace_abi_message head;
  /// The context's innermost phase.
  const phasetrace_abi_phase* phase;
} phasetrace_abi_adoption;

/// An executable or shared library, as it is loaded.
typedef struct phasetrace_abi_module {
  uint32_t size;
  /// The path that the loader reports, which may be relative.
  const char* path;
  /// The bytes of the GNU build id. Empty if it has none.
  phasetrace_abi_text build_id;
  /// The load bias: an address in memory less the same address in the module's file.
  uintptr_t bias;
  /// Unique to this load, even if another module was loaded at the same address before.
  uint64_t key;
} phasetrace_abi_module;

typedef struct phasetrace_abi_frame {
  /// Inside the instruction that is running, or that made the call.
  uintptr_t address;
  /// Null for code that belongs to no module, such as a JIT's.
  const phasetrace_abi_module* holder;
} phasetrace_abi_frame;

/// Who takes the samples, and how. It is never changed or freed.
typedef struct phasetrace_abi_sample_source {
  uint32_t size;
  phasetrace_abi_text tag, user, trigger;
  /// 0 for a period in cycles.
  double requested_hz;
} phasetrace_abi_sample_source;

/// It is delivered inside a signal handler: a listener for it must be signal-safe, and must not use the bus.
typedef struct phasetrace_abi_sample {
  phasetrace_abi_message head;
  const phasetrace_abi_sample_source* source;
  /// The innermost open phase. Null if there is none.
  const phasetrace_abi_phase* phase;
  /// Innermost first. Empty if the sampler skipped the stack walk, because walking was taking too much of the
  /// thread's time.
  const phasetrace_abi_frame* frames;
  size_t frame_count;
  /// The number of sampling periods that this sample stands for, and their total length.
  uint64_t weight;
  int64_t cpu_ns;
  /// The thread's CPU time since its last sample, the kernel's part included.
  int64_t thread_cpu_ns;
  /// Whether the walk reached the thread's outermost frame.
  uint8_t reaches_root;
} phasetrace_abi_sample;
// NOLINTEND(modernize-use-using)
