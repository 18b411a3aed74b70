// Counting and timing a phase in a recording. On the fast path, the bus calls these functions on a cursor
// that the recorder lent to it. When the recorder receives messages instead, it calls the same functions
// itself.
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

/// A bus and a recorder from different releases share a cursor only if their versions are equal. Increase the
/// version whenever abi/cursor.h, the layout of a node or the layout of a packed timeline entry changes.
inline constexpr std::uint32_t cursor_version = 1;

PHASETRACE_DETAIL_HOT inline disk::node_record& node_of(const raw_step& step) noexcept {
  return *static_cast<disk::node_record*>(step.node);
}

/// Whether the predicted step, `*cursor.expected`, can be reused for a phase that has no subject or size of
/// its own and begins directly inside the phase `outer_id`. Passes run in a fixed order, so the prediction is
/// usually right. The three comparisons are combined with XOR and OR, because branches cost more here.
PHASETRACE_DETAIL_HOT inline bool expects(const raw_cursor& cursor, std::uint32_t name_id,
                                          std::uint64_t outer_id) noexcept {
  const raw_step& next = **cursor.expected;
  return ((next.bare_name_id ^ name_id) | (cursor.top->phase_id ^ outer_id) |
          (reinterpret_cast<std::uintptr_t>(next.outer_node) ^
           reinterpret_cast<std::uintptr_t>(cursor.top->node))) == 0;
}

/// Converts the clock's reading at a phase's beginning or end to ticks since the recording's origin. Each
/// result is at least a nanosecond after the previous result.
///
/// So phases nest strictly, in every viewer's arithmetic. That holds even if the clock is coarse or differs
/// between cores, and even if an earlier listener ran a whole phase before the recorder received this one.
PHASETRACE_DETAIL_HOT inline std::uint64_t next_instant(raw_cursor& cursor, std::uint64_t ticks) noexcept {
  cursor.latest = larger(ticks, cursor.latest + cursor.nanosecond);
  return cursor.latest - cursor.origin;
}

/// Makes `step` the top step and opens its node. `calls` is 1, or 0 for a call that resumes and was counted
/// when it first began.
///
/// The step is pushed before its node is opened, and `close_top` closes the node before it pops the step. So
/// if a signal handler leaves by `longjmp` at any point, only the top step can have a closed node, and
/// `lane::repair` has only that step to fix. The open bit is stored last, with release ordering, so a reader
/// that sees an open node also sees the call's start in `instant`.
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

/// Closes the top step's node and pops the step. Returns the call's duration in ticks.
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

/// Publishes the timeline's bytes up to `end`. The release store to `progress` makes the entry visible to
/// readers only after its bytes are written. `next` changes last, so if a signal handler jumps out of here,
/// `timeline_writer::repair` sees that `next` and `progress` disagree and completes the update.
PHASETRACE_DETAIL_HOT inline void commit_entry(raw_window& window, char* end,
                                               std::uint64_t phase_end) noexcept {
  disk::store(*window.progress, reinterpret_cast<std::uintptr_t>(end) + window.address_to_progress);
  os::compiler_fence();
  window.previous_end = phase_end;
  os::compiler_fence();
  window.next = end;
}

/// Appends a phase as a packed entry of 4 or 6 bytes. Returns false if its numbers are too large for either
/// form, or if `short_limit` says that `timeline_writer` must check for room first.
PHASETRACE_DETAIL_HOT inline bool add_short_phase(raw_window& window, std::uint32_t node, std::uint64_t end,
                                                  std::uint64_t duration) noexcept {
  char* const out = window.next;
  const std::uint64_t gap = end - window.previous_end;
  const auto add = [&](const disk::packing& form) {
    // Copying all 8 bytes is harmless: the bytes past the entry lie beyond `progress`, where no reader looks.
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

/// Ends the top call, which is `phase`. Pass false for `has_details` only if the phase is known to have no
/// attributes and no size, and has not been paused or refiled.
PHASETRACE_DETAIL_HOT inline void end_top(raw_cursor& cursor, const raw_phase& phase, std::uint64_t ticks,
                                          bool has_details) noexcept {
  const raw_step& step = *cursor.top;
  const std::uint64_t now = next_instant(cursor, ticks), duration = close_top(cursor, now);
  const bool needs_finish = has_details && (phase.head.attributes.count != 0 || phase.has_moved != 0);
  if (duration < cursor.granularity) {
    if (!PHASETRACE_DETAIL_UNLIKELY(now >= cursor.calibrate_at || needs_finish))
      return disk::store(*cursor.thinned, *cursor.thinned + 1);
  } else if (!PHASETRACE_DETAIL_UNLIKELY(needs_finish || (has_details && phase.subject_size >= 0)) &&
             // No need to check `calibrate_at` here: short phases soon fill the page, and the next phase then
             // goes through `finish`, which calibrates the clock.
             !PHASETRACE_DETAIL_UNLIKELY(!add_short_phase(cursor.window, step.node_number, now, duration))) {
    return;
  }
  cursor.finish(&cursor, &step, &phase, duration);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
