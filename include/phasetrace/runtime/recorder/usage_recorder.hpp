// A recorder that also measures each phase's CPU time and memory.
#pragma once

#include <phasetrace/format/measures.hpp>
#include <phasetrace/platform/linux/usage.hpp>
#include <phasetrace/platform/posix/memory.hpp>
#include <phasetrace/runtime/recorder/options.hpp>
#include <phasetrace/runtime/recorder/recorder.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in fresh pages. The figures reach the plain recorder as metrics of the phase, so a session
/// that wants neither has no test to make.
class usage_recorder : public recorder {
public:
  usage_recorder(const recording_options& options, tick_clock& clock)
      : recorder{options, clock}, wants_cpu_time_{options.cpu_time}, wants_memory_{options.memory} {}

  ~usage_recorder() {
    for (thread_usage* each : threads_)
      if (each != nullptr)
        os::destroy_in_pages(each);
  }

  // The CPU clock is read last here and first at the end, so that a phase is charged little of our own work.
  void on_phase_begin(const open_phase& phase) noexcept {
    thread_usage* own = is_active() ? usage_of(*phase.thread) : nullptr;
    if (own == nullptr || own->open_count == stack_capacity)
      return recorder::on_phase_begin(phase);
    const std::int64_t peak_bytes = host_peak(*own);
    recorder::on_phase_begin(phase);
    discount_growth_since(peak_bytes, *own);
    own->open[own->open_count++] = {phase.id, wants_cpu_time_ ? os::thread_cpu_ns() : 0, peak_bytes};
  }

  void on_phase_end(const finished_phase& phase) noexcept {
    thread_usage* own = threads_[phase.thread->index];
    const reading* start =
        own != nullptr && own->serial == phase.thread->serial ? own->pop(phase.id) : nullptr;
    if (start == nullptr)
      return recorder::on_phase_end(phase);
    attribute* end = std::copy(phase.attributes.begin(), phase.attributes.end(), own->attributes);
    if (wants_cpu_time_)
      *end++ = growth(cpu_time_metric, start->cpu_ns, os::thread_cpu_ns());
    const std::int64_t peak_bytes = host_peak(*own);
    if (wants_memory_)
      *end++ = growth(memory_metric, start->peak_bytes, peak_bytes);
    finished_phase measured = phase;
    measured.attributes = {own->attributes, static_cast<std::size_t>(end - own->attributes)};
    recorder::on_phase_end(measured);
    discount_growth_since(peak_bytes, *own);
  }

private:
  struct reading {
    std::uint64_t phase_id;
    std::int64_t cpu_ns, peak_bytes;
  };

  struct thread_usage {
    std::uint64_t serial = 0;
    os::peak_memory_meter meter;
    /// How far the peak rose while this thread was writing the recording.
    std::int64_t discounted_bytes = 0;
    std::size_t open_count = 0;
    attribute attributes[limits::phase_attributes + 2];
    reading open[stack_capacity];

    /// Null if the phase began while the session was inactive. What is open above it ends with it.
    const reading* pop(std::uint64_t phase_id) noexcept {
      for (std::size_t at = open_count; at-- != 0;)
        if (open[at].phase_id == phase_id)
          return &open[open_count = at];
      return nullptr;
    }
  };

  static attribute growth(std::string_view name, std::int64_t before, std::int64_t after) noexcept {
    return {name, std::max<std::int64_t>(after - before, 0), attribute_role::own_metric};
  }

  std::int64_t host_peak(thread_usage& own) const noexcept {
    return wants_memory_ ? own.meter.bytes() - own.discounted_bytes : 0;
  }

  /// The recording's pages are resident too. With many subjects they would rival the compiler's own.
  void discount_growth_since(std::int64_t peak_bytes, thread_usage& own) const noexcept {
    own.discounted_bytes += host_peak(own) - peak_bytes;
  }

  thread_usage* usage_of(const thread_info& thread) noexcept {
    thread_usage*& own = threads_[thread.index];
    if (own == nullptr && (own = os::create_in_pages<thread_usage>()) == nullptr) {
      if (const recording* target = own_recording())
        target->count_drop(drop_reason::no_memory);
    } else if (own->serial != thread.serial) {
      own->serial = thread.serial;
      own->meter = {};
      own->open_count = 0;
    }
    return own;
  }

  const bool wants_cpu_time_, wants_memory_;
  /// By thread index; each is touched only by the thread that has that index. Null in fresh pages.
  thread_usage* threads_[limits::threads];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
