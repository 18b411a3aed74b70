// The sampler's settings for one time that it is enabled, as its signal handler needs them.
#pragma once

#include <phasetrace/listeners/profiler/backend.hpp>
#include <phasetrace/platform/linux/sample_trigger.hpp>
#include <phasetrace/runtime/bus/profiling_messages.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Never changed, moved or freed once it is in use: a handler may be reading it.
struct sampling_plan {
  sampling_plan(const profiler_setup& setup, os::trigger_kind kind)
      : tag{setup.tag}, user{setup.user}, preferred{kind}, period_ns{static_cast<std::uint64_t>(
                                                               1e9 / setup.settings.rate_hz)},
        period_cycles{setup.settings.period_cycles}, max_stack{setup.settings.max_stack},
        all_threads{setup.settings.all_threads}, timer_source{tag, user, "timer", setup.settings.rate_hz},
        event_source{tag, user, counts_cycles() ? "cycles" : "task-clock",
                     counts_cycles() ? 0 : setup.settings.rate_hz} {}
  sampling_plan(const sampling_plan&) = delete;
  sampling_plan& operator=(const sampling_plan&) = delete;

  bool counts_cycles() const noexcept { return preferred == os::trigger_kind::cycles; }

  /// Of the preferred trigger.
  std::uint64_t period() const noexcept { return counts_cycles() ? period_cycles : period_ns; }

  /// Falls back to the timer: a process may run out of descriptors, or of the locked memory that an event
  /// takes. Returns 0 or an errno value.
  int start(os::sample_trigger& trigger, std::uint32_t thread) const noexcept {
    const int error = trigger.start(preferred, period(), thread);
    return error != 0 ? trigger.start(os::trigger_kind::timer, period_ns, thread) : 0;
  }

  const std::string tag, user;
  const os::trigger_kind preferred;
  const std::uint64_t period_ns, period_cycles;
  const std::size_t max_stack;
  const bool all_threads;
  const experimental::sample_source timer_source, event_source;
  /// Keeps the earlier ones reachable, for leak checkers.
  const sampling_plan* previous = nullptr;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
