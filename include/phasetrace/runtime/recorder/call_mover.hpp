// Recording calls that are paused and then resumed, perhaps on another node or another thread.
//
// Pausing a call closes its node. Resuming the call opens a node without adding to that node's count. So the
// nodes always hold exactly the time that has passed, and a kill needs no special handling. Both a suspended
// task and a subject that is set after its phase began are recorded in this way.
#pragma once

#include <phasetrace/runtime/recorder/lane.hpp>
#include <phasetrace/runtime/recorder/usage_meter.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed pages. Used only by its lane's thread.
class call_mover {
public:
  explicit call_mover(lane& own) noexcept : lane_{own} {}

  /// Closes the nodes of the phases in `sent`. `meter` may be null. Sets the bit `mark` in the `recorded_by`
  /// of each phase that is in this recording, so that `resume` reopens only those phases.
  PHASETRACE_DETAIL_OUT_OF_LINE void pause(const raw_move& sent, usage_meter* meter,
                                           std::uint32_t mark) noexcept {
    const std::uint64_t instant = next_instant(lane_, sent.ticks);
    const std::uint32_t innermost = lane_.top->node_number;
    std::uint32_t count = 0;
    for (std::uint32_t at = sent.count; at-- != 0;) {
      raw_phase& phase = *sent.phases[at];
      if (lane_.top->phase_id != phase.id)
        continue;
      if (phase.task != 0) {
        lane_.leave_task();
        continue;
      }
      if (meter != nullptr)
        meter->pause(phase.id, [&](const raw_attribute& used) {
          lane_.values_.add_attribute(lane_.top->node_number, used, instant);
        });
      const lifted& call = lift(instant, lifted_[count]);
      add_slice(call, count++, phase.subject_size);
      phase.inner_ticks = call.so_far.earlier_inner;
      phase.recorded_by |= mark;
    }
    lane_.latest += count * lane_.nanosecond;
    if (sent.phases[0]->task != 0 && count != 0)
      note_task(sent.phases[0]->task, instant, innermost, count);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void resume(const raw_move& sent, usage_meter* meter,
                                            std::uint32_t mark) noexcept {
    const std::uint64_t instant = next_instant(lane_, sent.ticks);
    if (sent.phases[0]->task != 0 && sent.count > 1)
      note_task(sent.phases[0]->task, instant, 0, 0);
    std::uint64_t count = 0;
    for (std::uint32_t at = 0; at < sent.count; ++at) {
      const raw_phase& phase = *sent.phases[at];
      if (phase.task != 0) {
        enter_task(phase, instant);
      } else if ((phase.recorded_by & mark) != 0 && lane_.recording_.includes(phase)) {
        const std::uint64_t earlier =
            sent.ticks - smaller(phase.start_ticks + phase.paused_ticks, sent.ticks);
        put_down(phase, {instant, earlier, phase.inner_ticks, 0 - count++ * lane_.nanosecond});
        if (meter != nullptr)
          meter->resume(phase.id);
      }
    }
    lane_.latest += count * lane_.nanosecond;
  }

  /// Moves open calls to new nodes, because the first phase in `sent` has a new subject or size. The phases
  /// inside it may have inherited the subject, and in any case their parent node has changed.
  PHASETRACE_DETAIL_COLD void refile(const raw_move& sent, const usage_meter* meter) noexcept {
    const std::uint64_t instant = next_instant(lane_, sent.ticks);
    for (std::uint32_t at = sent.count; at-- != 0;) {
      lifted_[at].id = 0;
      if (lane_.top->phase_id == sent.phases[at]->id)
        lift(instant, lifted_[at]);
    }
    for (std::uint32_t at = 0; at < sent.count; ++at) {
      const raw_phase& phase = *sent.phases[at];
      if (lifted_[at].id == 0)
        continue;
      if (phase.task != 0)
        enter_task(phase, instant);
      else if (put_down(phase, lifted_[at].so_far))
        transfer(lifted_[at], phase, at == 0 ? sent.earlier_size : phase.subject_size, meter);
    }
  }

private:
  /// A call whose node has been closed.
  struct lifted {
    std::uint64_t id;
    const disk::node_record* node;
    std::uint32_t node_number;
    lane::carry so_far;
  };

  PHASETRACE_DETAIL_OUT_OF_LINE const lifted& lift(std::uint64_t instant, lifted& call) noexcept {
    const step& own = step::from(lane_.top);
    call.id = own.phase_id;
    if (own.is_task()) {
      lane_.leave_task();
      return call;
    }
    const lane::carry before = lane_.carry_of(own, node_of(own).instant);
    const std::uint64_t duration = close_top(lane_, instant);
    return call = {own.phase_id,
                   &node_of(own),
                   own.node_number,
                   {instant, before.earlier + duration, before.earlier_inner + own.inner_ticks,
                    before.lead + duration}};
  }

  /// Writes the timeline entry for the part of a call that ran until this pause. Calls that are paused or
  /// resumed together share one instant, but must still nest strictly. So each call ends `order` nanoseconds
  /// late, where the innermost call has `order` 0.
  void add_slice(const lifted& call, std::uint64_t order, std::int64_t size) noexcept {
    const std::uint64_t offset = order * lane_.nanosecond;
    if (call.so_far.lead + offset >= lane_.granularity)
      lane_.add_to_timeline(call.node_number, call.so_far.instant + offset, call.so_far.lead + offset, size,
                            {});
  }

  /// The inverse of `lift`: opens a node for a call that has already been counted. Returns false if the
  /// recording has no room.
  PHASETRACE_DETAIL_OUT_OF_LINE bool put_down(const raw_phase& phase, const lane::carry& so_far) noexcept {
    step* own = lane_.step_for(phase);
    if (own == nullptr)
      return false;
    keep(*own, so_far);
    open_step(lane_, *own, phase.id, so_far.instant, 0);
    return true;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void enter_task(const raw_phase& start, std::uint64_t instant) noexcept {
    step& own = step::from(*lane_.expected).is_task() ? step::from(*lane_.expected)
                                                      : lane_.unexpected_step(step::task_name_id, {});
    if (own.node == nullptr || own.outer_node != lane_.top->node) {
      const tree_writer::node_reference node = lane_.tree_.task_node_for(lane_.top->node_number);
      own.node = node.record;
      own.node_number = node.number;
      own.outer_node = lane_.top->node;
    }
    if (own.node == nullptr)
      return;
    keep(own, {instant, start.task, lane_.timeline_.task(), 0});
    lane_.timeline_.set_task(start.task);
    own.phase_id = start.id;
    own.inner_ticks = 0;
    lane_.expected = &own.first_inner;
    os::compiler_fence();
    lane_.top = &own;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void keep(const step& own, const lane::carry& so_far) noexcept {
    lane_.carries_[own.depth] = so_far;
    disk::carry_record*& record = carry_records_[own.depth];
    if (record == nullptr && lane_.tables_.make_room(sizeof *record, need::overflow))
      record = lane_.tables_.append(disk::carry_record{}).record;
    if (record == nullptr)
      return;
    disk::store(record->node, std::uint64_t{own.node_number});
    disk::store(record->earlier, so_far.earlier);
    disk::store(record->lead, so_far.lead);
    disk::store(record->instant, so_far.instant);
  }

  /// Records that the time and metrics which `call` has had so far belong to its new subject or size. The
  /// call must already be open again, as the top step.
  PHASETRACE_DETAIL_COLD void transfer(const lifted& call, const raw_phase& phase, std::int64_t earlier_size,
                                       const usage_meter* meter) noexcept {
    const std::uint32_t to = lane_.top->node_number;
    const bool has_same_subject = call.node->subject == node_of(*lane_.top).subject;
    if (has_same_subject && earlier_size == phase.subject_size)
      return;
    const record_key key{std::uint64_t{call.node_number} << 32U | to, 0};
    record_reference<disk::transfer_record> found = transfers_.find(key);
    if (found.record == nullptr)
      found = lane_.tables_.add(transfers_, key,
                                disk::transfer_record{{}, call.node_number, to, 0, 0, 0, 0, 0, {}},
                                need::structure);
    disk::transfer_record* record = found.record;
    if (record == nullptr)
      return lane_.recording_.count_drop(drop_reason::subject_limit);
    const auto add = [](std::uint64_t& sum, auto amount) {
      disk::store(sum, sum + static_cast<std::uint64_t>(amount));
    };
    add(record->ticks, call.so_far.earlier);
    add(record->inner_ticks, call.so_far.earlier_inner);
    add(record->from_size, larger<std::int64_t>(earlier_size, 0));
    add(record->to_size, larger<std::int64_t>(phase.subject_size, 0));
    add(record->count, 1);
    for (std::size_t at = 0; meter != nullptr && at < 2; ++at)
      add(record->inner_usage[at], meter->inner_usage(phase.id, at));
    for (std::size_t at = 0; at < phase.head.attributes.count && !has_same_subject; ++at) {
      raw_attribute metric = attribute_at(phase.head.attributes, at);
      if (static_cast<attribute_role>(metric.role) == attribute_role::property)
        continue;
      metric.role |= disk::metric_record::transferred;
      lane_.values_.add_attribute(found.number, metric, call.so_far.instant);
    }
  }

  /// Writes the task's record, so that a reader can show a suspended task's open phases. They are the first
  /// `count` elements of `lifted_`; a count of 0 means that the task is running again.
  PHASETRACE_DETAIL_OUT_OF_LINE void note_task(std::uint32_t task, std::uint64_t instant,
                                               std::uint32_t innermost, std::uint32_t count) noexcept {
    const std::uint32_t room = count <= 4 ? 4 : count <= 32 ? 32 : stack_capacity;
    disk::task_record* record = tasks_.find({task, room}).record;
    if (record == nullptr && (record = add_task(task, room)) == nullptr)
      return lane_.recording_.count_drop(drop_reason::write_failed);
    for (std::uint32_t at = 0; at < count; ++at)
      disk::store(reinterpret_cast<std::uint64_t*>(record + 1)[at], lifted_[at].so_far.earlier);
    disk::store(record->place, std::uint64_t{count} << 32U | innermost);
    disk::store(record->instant, instant);
  }

  PHASETRACE_DETAIL_COLD disk::task_record* add_task(std::uint32_t task, std::uint32_t room) noexcept {
    const std::size_t size = room * sizeof(std::uint64_t);
    if (!lane_.tables_.make_room(sizeof(disk::task_record) + size, need::overflow) || !tasks_.make_room())
      return nullptr;
    const auto added = lane_.tables_.append(disk::task_record{{}, task, 0, 0, 0}, {}, size);
    tasks_.insert({task, room}, added);
    return added.record;
  }

  lane& lane_;
  record_index<disk::transfer_record> transfers_;
  record_index<disk::task_record> tasks_;
  /// Indexed by the step's depth.
  disk::carry_record* carry_records_[stack_capacity + 2];
  lifted lifted_[stack_capacity + 2];
};

/// A lane for a thread's phases, together with the state for pausing and resuming them.
struct moving_lane : lane {
  explicit moving_lane(recording& target) noexcept : lane{target, 0} {}

  call_mover mover{*this};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
