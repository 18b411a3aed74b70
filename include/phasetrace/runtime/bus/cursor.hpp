// Counting and timing a phase in a recording. The bus does this through a cursor that was lent to it, and a
// recorder does the same through its own when it is sent messages instead.
#pragma once

#include <phasetrace/abi/cursor.h>
#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/layout.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

using raw_cursor = phasetrace_abi_cursor;
using raw_step = phasetrace_abi_step;
using raw_window = phasetrace_abi_window;

/// A bus and a recorder of different releases share a cursor only if they agree on this. Change it with
/// abi/cursor.h, and with the format of nodes or of packed timeline entries.
inline constexpr std::uint32_t cursor_version = 1;

PHASETRACE_DETAIL_HOT inline disk::node_record& node_of(const raw_step& step) noexcept {
  return *static_cast<disk::node_record*>(step.node);
}

/// Whether the expected step is right for a phase with no subject or size of its own, directly inside the
/// phase `outer_id`. Passes run in a fixed order, so it mostly is. The tests are folded into one word: here
/// branches cost more than arithmetic.
PHASETRACE_DETAIL_HOT inline bool expects(const raw_cursor& cursor, std::uint32_t name_id,
                                          std::uint64_t outer_id) noexcept {
  const raw_step& next = **cursor.expected;
  return ((next.bare_name_id ^ name_id) | (cursor.top->phase_id ^ outer_id) |
          (reinterpret_cast<std::uintptr_t>(next.outer_node) ^
           reinterpret_cast<std::uintptr_t>(cursor.top->node))) == 0;
}

/// A phase's beginning or end as a time in the recording, at least a nanosecond after the one before.
///
/// So phases nest strictly, in every viewer's arithmetic, even if the clock is coarse or differs between
/// cores, and even if an earlier listener ran a whole phase before the recorder heard of the current one.
PHASETRACE_DETAIL_HOT inline std::uint64_t next_instant(raw_cursor& cursor, std::uint64_t ticks) noexcept {
  cursor.latest = larger(ticks, cursor.latest + cursor.nanosecond);
  return cursor.latest - cursor.origin;
}

/// `calls` is 0 for a call that was counted before.
///
/// In this order, and in that of `close_top`, only the top step can be one whose node is not open. So the
/// recorder can put it right if a signal handler jumps out.
PHASETRACE_DETAIL_HOT inline void open_step(raw_cursor& cursor, raw_step& step, std::uint64_t phase_id,
                                            std::uint64_t instant, std::uint64_t calls) noexcept {
  disk::node_record& node = node_of(step);
  step.phase_id = phase_id;
  step.inner_ticks = 0;
  cursor.expected = &step.first_inner;
  os::compiler_fence();
  cursor.top = &step;
  disk::store(node.instant, instant);
  disk::store(node.count, node.count + calls);
  disk::store(node.time, node.time | 1U);
}

/// Returns the call's duration.
PHASETRACE_DETAIL_HOT inline std::uint64_t close_top(raw_cursor& cursor, std::uint64_t instant) noexcept {
  raw_step& step = *cursor.top;
  raw_step& outer = *step.outer;
  disk::node_record& node = node_of(step);
  const std::uint64_t duration = instant - node.instant;
  disk::store(node.time, node.time - 1 + 2 * duration);
  disk::store(node.instant, instant);
  os::compiler_fence();
  cursor.top = &outer;
  cursor.expected = &step.next;
  outer.inner_ticks += duration;
  return duration;
}

/// Publishes the timeline up to `end`. `next` changes last, which tells an entry that is half done.
PHASETRACE_DETAIL_HOT inline void commit_entry(raw_window& window, char* end,
                                               std::uint64_t phase_end) noexcept {
  disk::store(*window.progress, reinterpret_cast<std::uintptr_t>(end) + window.address_to_progress);
  os::compiler_fence();
  window.previous_end = phase_end;
  os::compiler_fence();
  window.next = end;
}

/// False if the phase does not fit a packed entry, or the room left needs a look.
PHASETRACE_DETAIL_HOT inline bool add_short_phase(raw_window& window, std::uint32_t node, std::uint64_t end,
                                                  std::uint64_t duration) noexcept {
  char* const out = window.next;
  const std::uint64_t gap = end - window.previous_end;
  const auto add = [&](const disk::packing& form) {
    // What this writes past the entry's size is not yet part of the page.
    const std::uint64_t packed = form.pack(node, gap, duration);
    std::memcpy(out, &packed, sizeof packed);
    commit_entry(window, out + form.size, end);
    return true;
  };
  if (PHASETRACE_DETAIL_UNLIKELY(out >= window.short_limit))
    return false;
  if (!PHASETRACE_DETAIL_UNLIKELY(disk::tiny_packing.excess(node, gap, duration) != 0))
    return add(disk::tiny_packing);
  return disk::short_packing.excess(node, gap, duration) == 0 && add(disk::short_packing);
}

/// Ends the top call, which is `phase`. `has_details` if that may have attributes or a size.
PHASETRACE_DETAIL_HOT inline void end_top(raw_cursor& cursor, const raw_phase& phase, std::uint64_t ticks,
                                          bool has_details) noexcept {
  const raw_step& step = *cursor.top;
  const std::uint64_t now = next_instant(cursor, ticks), duration = close_top(cursor, now);
  const bool needs_finish = has_details && (phase.head.attributes.count != 0 || phase.has_moved != 0);
  if (duration < cursor.granularity) {
    if (!PHASETRACE_DETAIL_UNLIKELY(now >= cursor.calibrate_at || needs_finish))
      return disk::store(*cursor.thinned, *cursor.thinned + 1);
  } else if (!PHASETRACE_DETAIL_UNLIKELY(needs_finish || (has_details && phase.subject_size >= 0)) &&
             // Short phases soon fill a page, and the clock is calibrated then.
             !PHASETRACE_DETAIL_UNLIKELY(!add_short_phase(cursor.window, step.node_number, now, duration))) {
    return;
  }
  cursor.finish(&cursor, &step, &phase, duration);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
