// One lane's steps: the paths of names that it has seen lately, and those that are open.
#pragma once

#include <phasetrace/runtime/bus/cursor.hpp>
#include <phasetrace/runtime/bus/phase_stack.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct step : raw_step {
  std::uint32_t name_id;
  /// The numbers of two texts. The subject is that of its latest call.
  std::uint32_t name, subject;
  /// It has no node yet for a subject with a higher number, so there is no need to look for one.
  std::uint32_t newest_subject;
  /// 0 for the root.
  std::uint32_t depth;

  /// The name of the step under which a task runs. Its node is never open.
  static constexpr std::uint32_t task_name_id = UINT32_MAX;
  bool is_task() const noexcept { return name_id == task_name_id; }

  static step& from(raw_step* raw) noexcept { return *static_cast<step*>(raw); }
};

/// Must be in zeroed memory. It is only a cache of the tables, so it is emptied when it is full.
class step_pool {
public:
  step_pool() noexcept { expect_nothing(root()); }

  step& root() noexcept { return steps_[0]; }
  bool is_full() const noexcept { return last_ + 1 == capacity; }

  /// A new one has 0 for its `name`. The pool must not be full.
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

  /// Keeps only the open steps. `newest_text` is the lane's.
  PHASETRACE_DETAIL_COLD void sweep(raw_cursor& cursor, std::uint32_t newest_text) noexcept {
    const os::signals_held whole_step;
    cursor.top->first_inner = nullptr;
    for (raw_step* each = cursor.top; each != &root(); each = each->outer)
      each->outer->first_inner = each;
    std::memset(slots_, 0, sizeof slots_);
    last_ = 0;
    // A step lies after its outer one, so none is overwritten before it has moved.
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

  /// No phase has the root's name.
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
  /// The subjects up to this one may have nodes from steps that were swept away.
  std::uint32_t forgotten_ = disk::other_text;
  step steps_[capacity];
  std::uint16_t slots_[2 * capacity];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
