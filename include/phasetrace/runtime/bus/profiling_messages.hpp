// What a profiler needs from the bus besides phases, and the samples that it sends back.
//
// A listener object takes these through members called on_profiled_phase, on_adoption and on_sample.
#pragma once

#include <phasetrace/abi/samples.h>
#include <phasetrace/runtime/bus/messages.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct open_phase;

namespace experimental {

/// The next phase of this thread is a profiled one. This comes first, so that starting a profiler is not
/// timed.
struct profiled_phase_event : event {
  /// Its own subject, if it has one.
  std::string_view subject;
};

/// This thread is about to adopt a context.
struct adoption_event : event {
  /// The context's innermost phase.
  const open_phase* phase = nullptr;
};

struct native_frame {
  /// Inside the instruction that is running, or that made the call.
  std::uintptr_t address;
  /// Null for code that belongs to none, such as a JIT's.
  const loaded_module* module;
};

/// Who takes the samples, and how. It is never changed or freed.
struct sample_source {
  std::string_view tag, user, trigger;
  /// 0 for a period in cycles.
  double requested_hz = 0;
};

/// It is delivered inside a signal handler: a listener for it must be signal-safe, and must not use the bus.
struct sample_event : event {
  const sample_source* source = nullptr;
  /// The innermost open phase. Null if there is none.
  const open_phase* phase = nullptr;
  /// Innermost first. None if the stack was not walked, since that was taking too much of the time.
  const native_frame* frames = nullptr;
  std::size_t frame_count = 0;
  /// Whether the last frame is the thread's first.
  bool reaches_root = false;
  /// The periods that it stands for, and their length together.
  std::uint64_t weight = 1;
  std::int64_t cpu_ns = 0;
  /// The thread's CPU time since its last sample, the kernel's part included.
  std::int64_t thread_cpu_ns = 0;
};

} // namespace experimental

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
