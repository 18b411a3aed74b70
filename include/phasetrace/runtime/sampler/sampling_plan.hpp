// The sampler's settings, in the form that its signal handler needs. A new plan is made each time that the
// sampler is enabled.
#pragma once

#include <phasetrace/platform/sampling.hpp>
#include <phasetrace/runtime/sampler/backend.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Never changed, moved or freed once it is in use: a handler may be reading it.
struct sampling_plan {
  sampling_plan(const raw_setup& setup, os::trigger_kind kind) noexcept
      : tag{from_raw(setup.tag)}, user{from_raw(setup.user)}, preferred{kind},
        period_ns{static_cast<std::uint64_t>(1e9 / setup.settings->rate_hz)},
        period_cycles{setup.settings->period_cycles}, max_stack{setup.settings->max_stack},
        all_threads{setup.settings->all_threads != 0}, timer_source{source("timer", setup.settings->rate_hz)},
        event_source{counts_cycles() ? source("cycles", 0) : source("task-clock", setup.settings->rate_hz)} {}
  sampling_plan(const sampling_plan&) = delete;
  sampling_plan& operator=(const sampling_plan&) = delete;

  bool counts_cycles() const noexcept { return preferred == os::trigger_kind::cycles; }

  /// The period of the preferred trigger, in cycles or in nanoseconds.
  std::uint64_t period() const noexcept { return counts_cycles() ? period_cycles : period_ns; }

  /// Starts the preferred trigger, or else the timer: a process may run out of descriptors, or of the locked
  /// memory that a perf event needs. Returns 0 or an errno value.
  int start(os::sample_trigger& trigger, std::uint32_t thread) const noexcept {
    const int error = trigger.start(preferred, period(), thread);
    return error != 0 ? trigger.start(os::trigger_kind::timer, period_ns, thread) : 0;
  }

  phasetrace_abi_sample_source source(std::string_view trigger, double requested_hz) const noexcept {
    return {sizeof(phasetrace_abi_sample_source), to_raw(tag), to_raw(user), to_raw(trigger), requested_hz};
  }

  const fixed_text<319> tag, user;
  const os::trigger_kind preferred;
  const std::uint64_t period_ns, period_cycles;
  const std::size_t max_stack;
  const bool all_threads;
  const phasetrace_abi_sample_source timer_source, event_source;
  /// Keeps earlier plans reachable, so that leak checkers do not report them.
  const sampling_plan* previous = nullptr;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
