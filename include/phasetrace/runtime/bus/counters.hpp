// Adding to the metrics of open phases. Recorders receive each amount at once, so a hang or a kill loses
// nothing.
//
// A PHASETRACE_COUNT usually runs many times in one phase. The first time, it sends a message and caches the
// addresses of two sums in a `counter_cache`: the total in the recording, and the phase's own attribute.
// Later it adds to both sums directly, for as long as this holds:
//
//     place.phase_id == top().phase.id && place.stamp == listeners.version() + thread.moves
//
// `version()` and `moves` only grow, so their sum is unchanged only if both are.
#pragma once

#include <phasetrace/runtime/bus/dispatcher.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline void annotate_phase(dispatcher& bus, thread_state& thread, phase_token token,
                           const raw_attribute& added) noexcept {
  phase_frame* frame = thread.phases.find(token);
  if (frame == nullptr)
    return;
  ++thread.moves;
  if (thread.phases.annotate(*frame, added) == nullptr)
    return bus.drop(&thread, drop_reason::attribute_limit);
  std::uint64_t* total = nullptr;
  raw_metric message{{sizeof message, {}, {}, nullptr}, &frame->phase, 0, added, &total};
  if (static_cast<attribute_role>(added.role) != attribute_role::property && added.measure == 0)
    bus.tell_recorders(thread, metric_kind, message.head);
}

PHASETRACE_DETAIL_HOT inline counter_cache& cache_of_counter(thread_state& thread,
                                                             raw_text literal) noexcept {
  static_assert(std::extent_v<decltype(thread.counters)> == 1U << 7U);
  return thread
      .counters[std::uint64_t{reinterpret_cast<std::uintptr_t>(literal.data)} * 0x9E3779B97F4A7C15U >> 57U];
}

/// The fast path, which adds through the cached addresses. Call it only in a thread's outermost entry (see
/// entry.hpp). Returns false if the cache is stale or a sum would overflow; then call `count_in_general`.
PHASETRACE_DETAIL_HOT inline bool try_count(const dispatcher& bus, thread_state& thread, raw_text literal,
                                            std::int64_t amount) noexcept {
  const counter_cache& place = cache_of_counter(thread, literal);
  // `place.total` points into the recorder's file, so protect the recorder with a hazard pointer, and then
  // validate it by loading `version()`. This is the protocol of `dispatcher::enter_route`. The release store
  // that clears the hazard pointer orders the addition before the recorder's destruction.
  thread.slots[0].lender.store(place.recorder, std::memory_order_release);
  std::int64_t total = 0, share = 0;
  const bool holds = !PHASETRACE_DETAIL_UNLIKELY(
      place.stamp != bus.listeners.version() + thread.moves || place.literal != literal.data ||
      place.phase_id != thread.phases.top().phase.id ||
      os::add_overflows(static_cast<std::int64_t>(*place.total), amount, total) ||
      os::add_overflows(*place.share, amount, share));
  if (holds) {
    disk::store(*place.total, static_cast<std::uint64_t>(total));
    *place.share = share;
    ++thread.info.revision;
  }
  thread.slots[0].lender.store(nullptr, std::memory_order_release);
  return holds;
}

inline void count_in_general(dispatcher& bus, thread_state& thread, raw_text literal,
                             std::int64_t amount) noexcept {
  const std::uint64_t version = bus.listeners.version();
  phase_frame& frame = thread.phases.top();
  std::uint64_t* total = nullptr;
  raw_metric message{
      {sizeof message, {}, {}, nullptr},
      frame.innermost,
      frame.innermost != nullptr && !frame.is_phase(),
      {literal, to_raw_value(amount), static_cast<std::uint8_t>(attribute_role::summed_metric), 0, 1},
      &total};
  raw_attribute* share = frame.is_phase() ? thread.phases.annotate(frame, message.added) : nullptr;
  const bool is_recorded = bus.listeners.has_any(metric_kind);
  const listener* recorder = bus.listeners.sole(metric_kind);
  bus.tell_recorders(thread, metric_kind, message.head);
  // The limit on a phase's attributes does not apply to a recording, so nothing is lost if there is a
  // recorder.
  if (share == nullptr && frame.is_phase() && !is_recorded)
    return bus.drop(&thread, drop_reason::attribute_limit);
  if (share != nullptr && static_cast<value_type>(share->value.type) != value_type::integer)
    ++thread.moves;
  // Cache the addresses only if the set of listeners is stable (an odd version), and there is at most one
  // recorder. Never cache inside a callback: a listener may count before the recorder has received the
  // phase's beginning, and `total` then belongs to an outer phase.
  else if (version % 2 != 0 && !thread.is_in_callback() &&
           (!is_recorded || (recorder != nullptr && total != nullptr))) {
    counter_cache& place = cache_of_counter(thread, literal);
    place.stamp = thread.unused_total = 0;
    thread.unused_share = 0;
    os::compiler_fence();
    place = {literal.data,
             frame.phase.id,
             0,
             recorder,
             is_recorded ? total : &thread.unused_total,
             share != nullptr ? &share->value.as.integer : &thread.unused_share};
    os::compiler_fence();
    place.stamp = version + thread.moves;
  }
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
