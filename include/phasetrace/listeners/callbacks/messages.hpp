// What the record_* functions send to listeners. A message and its text are valid only during the callback.
#pragma once

#include <phasetrace/abi/samples.h>
#include <phasetrace/format/kinds.hpp>
#include <phasetrace/support/attribute.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The thread that a message comes from.
struct thread_info {
  /// The system's id for the thread, as `top` and debuggers show it.
  std::uint32_t id = 0;
  /// Small, and unique among live threads: a listener can keep per-thread data in an array, with no lock.
  std::uint32_t index = 0;
  /// Changes when another thread inherits the index, and in a forked child. Never 0.
  std::uint64_t serial = 0;

  /// A one-entry cache for a listener's data for this thread. Any listener may overwrite it from its
  /// callback, so store a random number of your own in `owner`, and use `data` only while `owner` still
  /// matches. `owner` becomes 0 when the serial changes.
  struct shortcut_slot {
    std::uint64_t owner = 0;
    void* data = nullptr;
  };
  mutable shortcut_slot shortcut;
};

struct event {
  std::string_view name;
  attribute_list attributes;
  const thread_info* thread = nullptr;
};

/// What durations and time spans share. A finished phase is delivered as both.
struct timed_event : event {
  bool from_phase = false;
  /// The phase's subject, if `from_phase` is true.
  std::string_view subject;
};

struct duration_event : timed_event {
  std::int64_t duration_ns = 0;
  double seconds() const noexcept { return static_cast<double>(duration_ns) / 1e9; }
};

struct time_span_event : timed_event {
  /// Nanoseconds since the Unix epoch.
  std::int64_t start_ns = 0, end_ns = 0;
  double seconds() const noexcept { return static_cast<double>(end_ns - start_ns) / 1e9; }
};

struct scalar_event : event {
  number value;
};

/// Tells a listener that something was lost. Its name is that of the reason.
struct drop_event : event {
  drop_reason reason = drop_reason::invalid_time;
};

/// The messages that a listener object receives through on_profiled_phase, on_adoption and on_sample.
namespace experimental {
using profiled_phase_event = phasetrace_abi_profiled_phase;
using adoption_event = phasetrace_abi_adoption;
using sample_event = phasetrace_abi_sample;
} // namespace experimental

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
