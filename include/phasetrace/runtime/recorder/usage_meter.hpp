// Measuring the CPU time and the memory of one thread's phases.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/measures.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/runtime/bus/phase_stack.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The measurements reach the lane as metrics of the phase.
class usage_meter {
public:
  /// Call when a new thread takes over the meter.
  void restart(bool wants_cpu_time, bool wants_memory) noexcept {
    wants_cpu_time_ = wants_cpu_time;
    wants_memory_ = wants_memory;
    peak_ = {};
    open_count_ = 0;
  }

  // `begin` reads the CPU clock after it calls `record`, and `end` reads the clock before it calls `record`.
  // So little of the recorder's own work is charged to the phase.
  template <class Record>
  void begin(const raw_phase& phase, Record record) noexcept {
    const std::int64_t peak_bytes = host_peak();
    record();
    discount_growth_since(peak_bytes);
    push(phase.id, peak_bytes);
  }

  void resume(std::uint64_t phase_id) noexcept { push(phase_id, host_peak()); }

  /// Calls `add(metric)` with what the phase has used since it began or last resumed.
  template <class Add>
  void pause(std::uint64_t phase_id, Add add) noexcept {
    if (const reading* start = pop(phase_id))
      for (std::size_t at = 0, count = measure_since(*start, host_peak(), 0); at < count; ++at)
        add(attributes_[at]);
  }

  /// The total use by the phases that have ended directly inside `phase_id`. `which` is 0 for CPU time and 1
  /// for memory.
  std::int64_t inner_usage(std::uint64_t phase_id, std::size_t which) const noexcept {
    for (std::size_t at = open_count_; at-- != 0;)
      if (open_[at].phase_id == phase_id)
        return open_[at].inner[which];
    return 0;
  }

  template <class Record>
  void end(const raw_phase& phase, Record record) noexcept {
    const reading* start = pop(phase.id);
    if (start == nullptr)
      return record(phase);
    const std::int64_t peak_bytes = host_peak();
    const std::size_t given = smaller(phase.head.attributes.count, limits::phase_attributes),
                      count = measure_since(*start, peak_bytes, given);
    for (std::size_t at = 0; at < given; ++at)
      attributes_[at] = attribute_at(phase.head.attributes, at);
    raw_phase measured = phase;
    measured.head.attributes = {count, attributes_, read_raw_attribute};
    record(measured);
    discount_growth_since(peak_bytes);
  }

private:
  struct reading {
    std::uint64_t phase_id;
    std::int64_t cpu_ns, peak_bytes, inner[2];
  };

  PHASETRACE_DETAIL_OUT_OF_LINE void push(std::uint64_t phase_id, std::int64_t peak_bytes) noexcept {
    if (open_count_ != stack_capacity)
      open_[open_count_++] = {phase_id, wants_cpu_time_ ? os::thread_cpu_ns() : 0, peak_bytes, {}};
  }

  /// Writes the measurements to `attributes_`, starting at index `count`. Returns the new count.
  PHASETRACE_DETAIL_OUT_OF_LINE std::size_t measure_since(const reading& start, std::int64_t peak_bytes,
                                                          std::size_t count) noexcept {
    const std::int64_t used[] = {wants_cpu_time_ ? larger<std::int64_t>(os::thread_cpu_ns() - start.cpu_ns, 0)
                                                 : 0,
                                 larger<std::int64_t>(peak_bytes - start.peak_bytes, 0)};
    for (std::size_t at = 0; at < 2 && open_count_ != 0; ++at)
      open_[open_count_ - 1].inner[at] += used[at];
    if (wants_cpu_time_)
      attributes_[count++] = growth(measure::cpu_time, cpu_time_metric, used[0]);
    if (wants_memory_)
      attributes_[count++] = growth(measure::memory, memory_metric, used[1]);
    return count;
  }

  /// Pops the phase's reading and every reading above it. Returns null if the phase began while the session
  /// was inactive.
  const reading* pop(std::uint64_t phase_id) noexcept {
    for (std::size_t at = open_count_; at-- != 0;)
      if (open_[at].phase_id == phase_id)
        return &open_[open_count_ = at];
    return nullptr;
  }

  static raw_attribute growth(measure which, std::string_view name, std::int64_t amount) noexcept {
    return {to_raw(name), to_raw_value(amount), static_cast<std::uint8_t>(attribute_role::own_metric),
            static_cast<std::uint8_t>(which), 0};
  }

  std::int64_t host_peak() noexcept { return wants_memory_ ? peak_.bytes() - discounted_bytes_ : 0; }

  /// Excludes the growth that recording caused. The recording's pages count as resident memory too, and with
  /// many subjects they would rival the compiler's own.
  void discount_growth_since(std::int64_t peak_bytes) noexcept {
    discounted_bytes_ += host_peak() - peak_bytes;
  }

  bool wants_cpu_time_ = false, wants_memory_ = false;
  os::peak_memory_meter peak_;
  /// How far the peak rose while this thread was writing the recording.
  std::int64_t discounted_bytes_ = 0;
  std::size_t open_count_ = 0;
  raw_attribute attributes_[limits::phase_attributes + 2];
  reading open_[stack_capacity];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
