// One lane's steps (see abi/cursor.h): the paths of phase names that are open or were visited recently.
#pragma once

#include <phasetrace/runtime/bus/cursor.hpp>
#include <phasetrace/runtime/bus/phase_stack.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct step : raw_step {
  std::uint32_t name_id;
  /// Text numbers. `subject` is the subject of the step's latest call.
  std::uint32_t name, subject;
  /// The step has no node for any subject with a higher text number, so such a subject needs no lookup.
  std::uint32_t newest_subject;
  /// 0 for the root.
  std::uint32_t depth;

  /// The `name_id` of the step under which a task runs. That step's node is never opened.
  static constexpr std::uint32_t task_name_id = UINT32_MAX;
  bool is_task() const noexcept { return name_id == task_name_id; }

  static step& from(raw_step* raw) noexcept { return *static_cast<step*>(raw); }
};

/// Must be created in zeroed memory. The pool only caches what is in the tables, so it can be emptied when it
/// is full.
class step_pool {
public:
  step_pool() noexcept { expect_nothing(root()); }

  step& root() noexcept { return steps_[0]; }
  bool is_full() const noexcept { return last_ + 1 == capacity; }

  /// Finds or adds the step for `name_id` under `outer`. A new step has a `name` of 0. The pool must not be
  /// full.
  step& inside(step& outer, std::uint32_t name_id) noexcept {
    std::uint16_t& slot = slot_for(outer, name_id);
    if (slot == 0) {
      steps_[++last_] = {{&root(), &root(), &outer, nullptr, nullptr, 0, 0, 0, 0},
                         name_id,
                         0,
                         0,
                         forgotten_,
                         outer.depth + 1};
      slot = last_;
    }
    return steps_[slot];
  }

  /// Discards every step that is not open. `newest_text` is the highest text number in the lane.
  PHASETRACE_DETAIL_COLD void sweep(raw_cursor& cursor, std::uint32_t newest_text) noexcept {
    const os::signals_held whole_step;
    cursor.top->first_inner = nullptr;
    for (raw_step* each = cursor.top; each != &root(); each = each->outer)
      each->outer->first_inner = each;
    std::memset(slots_, 0, sizeof slots_);
    last_ = 0;
    // Move the open steps to the front. A step's index is higher than its outer step's, so no step is
    // overwritten before it has moved.
    while (raw_step* inner = steps_[last_].first_inner) {
      step& outer = expect_nothing(steps_[last_]);
      step& moved = steps_[++last_] = step::from(inner);
      moved.outer = &outer;
      slot_for(outer, moved.name_id) = last_;
    }
    cursor.top = &expect_nothing(steps_[last_]);
    cursor.expected = &cursor.top->first_inner;
    forgotten_ = newest_text;
  }

private:
  static constexpr std::size_t capacity = 4096;
  static_assert(capacity > 2 * stack_capacity);

  /// Resets a step's predictions. They point to the root, whose name id matches no phase, so they need no
  /// null check.
  step& expect_nothing(step& changed) noexcept {
    changed.first_inner = changed.next = &root();
    return changed;
  }

  std::uint16_t& slot_for(const step& outer, std::uint32_t name_id) noexcept {
    for (std::uint64_t at = hash_pair(reinterpret_cast<std::uintptr_t>(&outer), name_id);; ++at) {
      std::uint16_t& slot = slots_[at % (2 * capacity)];
      if (slot == 0 || (steps_[slot].outer == &outer && steps_[slot].name_id == name_id))
        return slot;
    }
  }

  std::uint16_t last_ = 0;
  /// Subjects up to this text number may have nodes that were created by steps which `sweep` has discarded.
  std::uint32_t forgotten_ = disk::other_text;
  step steps_[capacity];
  std::uint16_t slots_[2 * capacity];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
