// A lane is the part of a recording that one thread writes. When the thread ends, the next new thread
// continues in its lane. So a recording grows with the number of threads that run at once, and not with the
// number that ever ran.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/runtime/bus/cursor.hpp>
#include <phasetrace/runtime/recorder/entry_encoder.hpp>
#include <phasetrace/runtime/recorder/step_pool.hpp>
#include <phasetrace/runtime/recorder/table_writer.hpp>
#include <phasetrace/runtime/recorder/timeline_writer.hpp>
#include <phasetrace/runtime/recorder/tree_writer.hpp>
#include <phasetrace/runtime/recorder/value_writer.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed pages. Used by one thread at a time, with no lock.
class lane : public raw_cursor {
public:
  PHASETRACE_DETAIL_COLD lane(recording& target, std::uint8_t thread_flags) noexcept
      : lane{target, target.next_lane(), thread_flags} {}

  const recording& target() const noexcept { return recording_; }

  void hand_to(const raw_thread& thread, const os::thread_name& name) noexcept {
    disk::store(tables_.thread().id, thread.id);
    disk::store(tables_.thread().name[0], load_bytes<std::uint64_t>(name.text));
    disk::store(tables_.thread().name[1], load_bytes<std::uint64_t>(name.text + 8));
    timeline_.set_thread(thread.id, name);
    if (!os::cpu_clock_note.empty() && recording_.plan().cpu_time)
      values_.add_note(os::cpu_clock_note);
  }

  void begin(const raw_phase& phase) noexcept {
    if (raw_step* found = find_step(this, &phase))
      open_step(*this, *found, phase.id, next_instant(*this, phase.start_ticks), 1);
  }

  /// Usually `phase` is the top step, or is not in this recording at all. But an earlier listener may have
  /// begun `phase` while it handled the beginning of an outer phase. The recorder then received the two
  /// beginnings in reverse order, so the outer phase is above `phase` here, and has to end with it.
  PHASETRACE_DETAIL_OUT_OF_LINE void end(const raw_phase& phase) noexcept {
    const raw_phase cut_short = blank_phase();
    for (const raw_step* own = open_step_of(phase.id); own != nullptr && top != own->outer;) {
      if (step::from(top).is_task()) {
        leave_task();
        continue;
      }
      if (top != own)
        recording_.count_drop(drop_reason::lost_end);
      end_top(*this, top == own ? phase : cut_short, phase.end_ticks, true);
    }
  }

  /// Adds an amount to a metric of `sent.phase`. If that phase is not in this recording, the amount is
  /// ignored. The exception is a counter when `takes_all` is true: it goes to the innermost recorded phase,
  /// or to the root.
  PHASETRACE_DETAIL_OUT_OF_LINE void add_metric(const raw_metric& sent, bool takes_all) noexcept {
    const raw_step* own =
        sent.phase != nullptr && sent.is_adopted == 0 ? open_step_of(sent.phase->id) : nullptr;
    if (own == nullptr && (!takes_all || sent.added.is_counter == 0))
      return;
    std::uint32_t node = own != nullptr ? own->node_number : top->node_number;
    if (sent.is_adopted != 0)
      node = tree_.context_node_for(sent.phase, node,
                                    tables_.text_number(from_raw(sent.phase->subject), need::detail));
    if (own == nullptr && node == top->node_number && step::from(top).is_task())
      node = 0;
    *sent.total = values_.add_attribute(node, sent.added, latest - origin);
  }

  void add_event(const raw_message& sent) noexcept {
    for (std::size_t at = 0; at < sent.attributes.count && from_raw(sent.name) == note_event_name; ++at)
      if (const attribute each = from_raw(attribute_at(sent.attributes, at)); each.key == "text")
        return values_.add_note(encoder_.cut(each.value.as_text(), limits::subject_size));
    add_message(listener_kind::event, sent, nullptr);
  }

  void add_reading(listener_kind kind, const raw_reading& sent) noexcept {
    add_message(kind, sent.head, &sent);
  }

  /// Restores the lane's invariants after a signal handler left any of these functions by `longjmp`. A call
  /// that was beginning or ending at that moment may be counted without its time.
  PHASETRACE_DETAIL_COLD void repair() noexcept {
    tables_.repair();
    timeline_.repair(latest - origin);
    if (top != &steps_.root() && !step::from(top).is_task() && (node_of(*top).time & 1U) == 0) {
      disk::store(node_of(*top).time, larger(node_of(*top).time, 2 * node_of(*top).count));
      top = top->outer;
    }
    sweep();
  }

private:
  friend class call_mover;
  friend class span_lane;

  static constexpr double long_phase_ns = 10e6;

  /// For an open call that was paused or refiled: its history before its current node was opened at
  /// `instant`. `earlier` is how long the call had run, and `earlier_inner` is the part spent in inner
  /// phases. All in ticks.
  struct carry {
    std::uint64_t instant, earlier, earlier_inner;
    /// How long before `instant` the call's timeline entry starts. A signed value, stored as unsigned.
    std::uint64_t lead;
  };

  PHASETRACE_DETAIL_COLD lane(recording& target, std::uint32_t number, std::uint8_t thread_flags) noexcept
      : raw_cursor{}, tables_{target, number, target.totals_budget, thread_flags}, tree_{target, tables_},
        recording_{target}, timeline_{target, number, window}, values_{target, tables_}, encoder_{target,
                                                                                                  tables_} {
    top = &steps_.root();
    expected = &top->first_inner;
    origin = latest = target.origin();
    find = find_step;
    finish = finish_call;
    calibrate(0);
  }

  void sweep() noexcept { steps_.sweep(*this, tables_.next_number<disk::text_record>() - 1); }

  /// Null if that phase is not open in this lane.
  step* open_step_of(std::uint64_t phase_id) const noexcept {
    raw_step* each = top;
    while (each->outer != nullptr && each->phase_id != phase_id)
      each = each->outer;
    return each->outer != nullptr ? &step::from(each) : nullptr;
  }

  /// Implements the cursor's `find`. It handles a compiler's usual cases itself: the predicted pass, running
  /// on a function that the pass has not seen or whose node is cached. Every other case goes to
  /// `step_with_size`.
  PHASETRACE_DETAIL_OUT_OF_LINE static raw_step* find_step(raw_cursor* cursor,
                                                           const raw_phase* phase) noexcept {
    lane& self = *static_cast<lane*>(cursor);
    step& found = step::from(*self.expected);
    if (PHASETRACE_DETAIL_UNLIKELY(found.name_id != phase->name_id || phase->adopted != 0))
      return self.step_with_size(*phase);
    const bool inherits = self.inherits(*phase);
    const std::uint32_t subject =
        inherits ? step::from(self.top).subject : self.subject_number(phase->subject);
    const node_location wanted{self.top->node_number, found.name, subject, size_flag(*phase)};
    const tree_writer::node_reference node =
        subject > found.newest_subject
            ? self.tree_.add_new(wanted)
            : self.tree_.recent(wanted, {static_cast<disk::node_record*>(found.node), found.node_number});
    if (PHASETRACE_DETAIL_UNLIKELY(node.record == nullptr))
      return self.step_with_size(*phase);
    found.node = node.record;
    found.node_number = node.number;
    found.outer_node = self.top->node;
    found.subject = subject;
    found.newest_subject = larger(found.newest_subject, subject);
    found.bare_name_id = inherits && wanted.flags == 0 ? found.name_id : 0;
    if (wanted.flags != 0)
      add_size(*node.record, *phase);
    return &found;
  }

  PHASETRACE_DETAIL_HOT static void add_size(disk::node_record& node, const raw_phase& phase) noexcept {
    disk::store(node.size_sum, node.size_sum + static_cast<std::uint64_t>(phase.subject_size));
  }

  static std::uint32_t size_flag(const raw_phase& phase) noexcept {
    return phase.subject_size >= 0 ? disk::node_record::sized : 0;
  }

  /// Whether the phase has the same subject as the top step. An inherited subject points to the parent's own
  /// bytes, so comparing addresses is enough and no lookup is needed.
  PHASETRACE_DETAIL_HOT bool inherits(const raw_phase& phase) const noexcept {
    return phase.parent == nullptr
               ? phase.subject.size == 0 && step::from(top).subject == disk::no_text
               : phase.subject.data == phase.parent->subject.data && phase.parent->id == top->phase_id;
  }

  PHASETRACE_DETAIL_HOT bool is_subject(std::uint32_t number, raw_text text) const noexcept {
    return tables_.text(number).record->holds(from_raw(text));
  }

  PHASETRACE_DETAIL_OUT_OF_LINE step* step_for(const raw_phase& phase) noexcept {
    step* found = &step::from(*expected);
    if (found->name_id != phase.name_id)
      found = &unexpected_step(phase.name_id, from_raw(phase.head.name));
    const step& outer = step::from(top);
    const bool is_inherited = inherits(phase);
    const node_location wanted{
        phase.adopted != 0 ? tree_.context_node_for(phase.parent, outer.node_number) : outer.node_number,
        found->name, is_inherited ? outer.subject : subject_number(phase.subject), size_flag(phase)};
    found->bare_name_id = 0;
    if (!set_node(*found, wanted))
      return nullptr;
    disk::node_record& node = node_of(*found);
    // Allow the fast path to reuse this node, unless it is an `(other)` node. Phases past a limit must come
    // here each time, so that each is counted as a drop.
    if (is_inherited && wanted.flags == 0 && phase.adopted == 0 && !is_overflow(node_location::of(node)))
      found->bare_name_id = phase.name_id;
    return found;
  }

  PHASETRACE_DETAIL_HOT step* step_with_size(const raw_phase& phase) noexcept {
    step* found = step_for(phase);
    if (phase.subject_size >= 0 && found != nullptr &&
        (node_of(*found).header.flags & disk::node_record::sized) != 0)
      add_size(node_of(*found), phase);
    return found;
  }

  static bool is_overflow(const node_location& place) noexcept {
    return place.name == disk::other_text || place.subject == disk::other_text;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE step& unexpected_step(std::uint32_t name_id, std::string_view name) noexcept {
    if (steps_.is_full())
      sweep();
    step& found = steps_.inside(step::from(top), name_id);
    if (found.name == disk::no_text)
      found.name = tables_.text_number(name, need::structure);
    if (found.name == disk::other_text)
      found.newest_subject = UINT32_MAX;
    *expected = &found;
    return found;
  }

  /// Returns the subject's text number. Many passes run on one function in turn, so the last subject is tried
  /// first.
  PHASETRACE_DETAIL_HOT std::uint32_t subject_number(raw_text text) noexcept {
    if (last_subject_ < disk::first_text || !is_subject(last_subject_, text))
      change_subject(text);
    return last_subject_;
  }

  /// The other common pattern is one pass that visits the functions in the order in which they first
  /// appeared. While that lasts, the next text number is tried before hashing.
  PHASETRACE_DETAIL_OUT_OF_LINE void change_subject(raw_text text) noexcept {
    const std::uint32_t next = last_subject_ + 1;
    last_subject_ =
        next == next_in_turn_ && next < tables_.next_number<disk::text_record>() && is_subject(next, text)
            ? next
            : tables_.text_number(from_raw(text), need::detail);
    next_in_turn_ = last_subject_ == next ? next + 1 : 0;
  }

  /// Points `own` to the node for `wanted`, and creates the node if necessary. Returns false if the recording
  /// has no room.
  PHASETRACE_DETAIL_HOT bool set_node(step& own, const node_location& wanted) noexcept {
    if (!wanted.is_that_of(static_cast<disk::node_record*>(own.node)) || is_overflow(wanted)) {
      const tree_writer::node_reference found = tree_.node_for(wanted, wanted.subject > own.newest_subject);
      own.newest_subject = larger(own.newest_subject, wanted.subject);
      own.node = found.record;
      own.node_number = found.number;
      thinned = &tables_.thread().thinned;
    }
    own.subject = wanted.subject;
    own.outer_node = own.outer->node;
    return own.node != nullptr;
  }

  static void finish_call(raw_cursor* self, const raw_step* ended, const raw_phase* phase,
                          std::uint64_t duration) noexcept {
    static_cast<lane*>(self)->add_details(*static_cast<const step*>(ended), *phase, duration);
  }

  /// Records what remains when a call ends: its properties, the CPU time and memory that the session
  /// measured, and its timeline entry. Other metrics were recorded when they were added.
  void add_details(const step& ended, const raw_phase& phase, std::uint64_t duration) noexcept {
    const std::uint64_t now = latest - origin;
    if (now >= calibrate_at)
      calibrate(now);
    for (std::size_t at = 0; at < phase.head.attributes.count; ++at)
      if (const raw_attribute each = attribute_at(phase.head.attributes, at);
          static_cast<attribute_role>(each.role) == attribute_role::property || each.measure != 0)
        values_.add_attribute(ended.node_number, each, now);
    duration += carry_of(ended, now - duration).lead;
    if (duration < granularity)
      return disk::store(*thinned, *thinned + 1);
    add_to_timeline(ended.node_number, now, duration, phase.subject_size, phase.head.attributes);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void add_to_timeline(std::uint32_t node, std::uint64_t end,
                                                     std::uint64_t duration, std::int64_t size,
                                                     const raw_attributes& attributes) noexcept {
    const std::string_view details = encoder_.start().add_signed(size).finish_with(attributes);
    timeline_.add_phase(node, end, duration, size >= 0 || details.size() > 1 ? details : "");
  }

  carry carry_of(const step& own, std::uint64_t opened_at) const noexcept {
    return carries_[own.depth].instant == opened_at ? carries_[own.depth] : carry{opened_at, 0, 0, 0};
  }

  /// Pops the top step, which must be a task's. For a task's step, the carry's `earlier_inner` holds the
  /// number of the enclosing task.
  void leave_task() noexcept {
    step& own = step::from(top);
    top = own.outer;
    expected = &own.next;
    top->inner_ticks += own.inner_ticks;
    timeline_.set_task(static_cast<std::uint32_t>(carries_[own.depth].earlier_inner));
  }

  PHASETRACE_DETAIL_COLD void calibrate(std::uint64_t instant) noexcept {
    const double rate = recording_.calibrate(instant);
    const auto ticks_in = [rate](double ns) {
      return static_cast<std::uint64_t>(smaller(larger(ns / rate, 0.0), 9e18));
    };
    calibrate_at = larger(recording_.clock().rate_holds_until(), origin) - origin;
    nanosecond = rate >= 1 ? 1 : ticks_in(1) + 2;
    granularity = recording_.has_timeline() ? ticks_in(static_cast<double>(recording_.plan().granularity_ns))
                                            : UINT64_MAX;
    timeline_.set_long_phase(ticks_in(long_phase_ns));
  }

  /// `reading` is null for an event.
  PHASETRACE_DETAIL_OUT_OF_LINE void add_message(listener_kind kind, const raw_message& sent,
                                                 const raw_reading* reading) noexcept {
    const std::uint64_t now = recording_.now();
    if (PHASETRACE_DETAIL_UNLIKELY(now >= calibrate_at))
      calibrate(now);
    disk::series_record* series =
        values_.count(kind, encoder_.cut(from_raw(sent.name), limits::name_size), now);
    if (series == nullptr)
      return;
    const number value = reading != nullptr ? from_raw(reading->value).as_number() : number{};
    if (reading != nullptr)
      values_.summarise(series->values, value);
    if (!recording_.has_timeline())
      return;
    encoder_.start().add_unsigned(series->name).add_unsigned(now);
    if (kind == listener_kind::scalar)
      encoder_.add_value(value);
    else if (reading != nullptr)
      encoder_.add_signed(value.as_integer());
    if (kind == listener_kind::time_span)
      encoder_.add_signed(reading->start_ns);
    timeline_.add_entry(static_cast<disk::entry_type>(kind), encoder_.finish_with(sent.attributes));
  }

  std::uint32_t last_subject_ = disk::no_text;
  /// The text number to try next, or 0 if subjects are not arriving in order. A flag could be left stale if a
  /// signal handler jumped out between the stores to `last_subject_` and this member. A number is safe,
  /// because it is used only if it equals `last_subject_ + 1`.
  std::uint32_t next_in_turn_ = 0;
  table_writer tables_;
  tree_writer tree_;
  recording& recording_;
  timeline_writer timeline_;
  value_writer values_;
  step_pool steps_;
  entry_encoder encoder_;
  /// Indexed by the step's depth.
  carry carries_[stack_capacity + 2];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
