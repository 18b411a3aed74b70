// What one thread writes to a recording. When the thread ends, the next new one carries on in its lane, so a
// recording grows with the threads that run at once and not with all that ever ran.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/runtime/bus/phase_stack.hpp>
#include <phasetrace/runtime/recorder/entry_encoder.hpp>
#include <phasetrace/runtime/recorder/table_writer.hpp>
#include <phasetrace/runtime/recorder/timeline_writer.hpp>
#include <phasetrace/runtime/recorder/tree_writer.hpp>
#include <phasetrace/runtime/recorder/value_writer.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in fresh pages. Used by one thread at a time, with no lock.
class lane {
public:
  explicit lane(recording& target) noexcept : lane{target, target.next_lane()} {}

  const recording& target() const noexcept { return recording_; }

  /// Call on `thread`.
  void hand_to(const raw_thread& thread) noexcept {
    const os::thread_name name = os::name_of_this_thread();
    disk::store(tables_.thread().id, thread.id);
    disk::store(tables_.thread().name[0], load_bytes<std::uint64_t>(name.text));
    disk::store(tables_.thread().name[1], load_bytes<std::uint64_t>(name.text + 8));
    timeline_.set_thread(thread.id, name.text);
  }

  // These two leave everything but the common case to a call at their end, so that they need not save
  // registers. Their tests are folded into one word each: here branches cost more than arithmetic.

  PHASETRACE_DETAIL_HOT void begin(const raw_phase& phase) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(differences_from_bare(phase) != 0))
      return begin_with_subject(phase);
    const known_call& guess = next_guess();
    if (PHASETRACE_DETAIL_UNLIKELY(((guess.name_id ^ phase.name_id) | (guess.place ^ top_->place())) != 0))
      return begin_bare(phase);
    open(phase, {guess.node, guess.number}, top_->subject);
  }

  PHASETRACE_DETAIL_HOT void end(const raw_phase& phase) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(top_->phase_id != phase.id))
      return end_below_top(phase);
    close(phase);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void end_in_general(const raw_phase& phase) noexcept { end(phase); }

  void add_event(const raw_message& sent) noexcept {
    for (std::size_t at = 0; at < sent.attributes.count && from_raw(sent.name) == note_event_name; ++at)
      if (const attribute each = from_raw(attribute_at(sent.attributes, at)); each.key == "text")
        return values_.add_note(encoder_.cut(each.value.as_text(), limits::subject_size));
    add_message(listener_kind::event, sent, nullptr);
  }

  void add_reading(listener_kind kind, const raw_reading& sent) noexcept {
    add_message(kind, sent.head, &sent);
  }

  /// After a signal handler has jumped out of any of these functions. The call that was beginning or ending
  /// may be counted without its time.
  void repair() noexcept {
    tables_.repair();
    timeline_.repair(latest_ - origin_);
    if (top_ != calls_ && (top_->node->time & 1U) == 0) {
      disk::node_record& node = *top_--->node;
      disk::store(node.time, larger(node.time, 2 * node.count));
    }
    next_guess() = {};
  }

private:
  static constexpr double long_phase_ns = 10e6;

  struct open_call {
    std::uint64_t phase_id;
    disk::node_record* node;
    const char* subject_text;
    std::uint32_t number, subject;

    std::uint64_t place() const noexcept { return std::uint64_t{subject} << 32U | number; }
  };

  /// The node of a bare phase of this name, under a call with this `place()`.
  struct known_call {
    std::uint64_t place;
    disk::node_record* node;
    std::uint32_t name_id, number;
  };

  static constexpr std::uint32_t guess_count = 2048;

  lane(recording& target, std::uint32_t number) noexcept
      : origin_{target.origin()}, latest_{origin_}, timeline_{target, number}, tables_{target, number,
                                                                                       target.totals_budget},
        tree_{target, tables_}, recording_{target}, values_{target, tables_}, encoder_{target, tables_} {
    top_[0] = top_[1] = {};
    calibrate(0);
  }

  /// An inherited subject is the very same bytes as the parent's, so most phases need not look theirs up.
  bool inherits_subject(const raw_phase& phase) const noexcept {
    return phase.subject.data == top_->subject_text;
  }

  static std::uint64_t has_size(const raw_phase& phase) noexcept {
    return ~static_cast<std::uint64_t>(phase.subject_size) >> 63U;
  }

  /// 0 for a bare phase: one that has no subject or size of its own, and was not adopted.
  std::uint64_t differences_from_bare(const raw_phase& phase) const noexcept {
    const auto subject = reinterpret_cast<std::uintptr_t>(phase.subject.data);
    return (subject ^ reinterpret_cast<std::uintptr_t>(top_->subject_text)) | has_size(phase) |
           std::uint64_t{phase.adopted};
  }

  /// 0 for a phase with no size and no attributes.
  static std::uint64_t details_in(const raw_phase& phase) noexcept {
    return has_size(phase) | phase.head.attributes.count;
  }

  std::uint32_t parent_of(const raw_phase& phase) noexcept {
    return PHASETRACE_DETAIL_UNLIKELY(phase.adopted) ? tree_.context_node_for(phase, top_->number)
                                                     : top_->number;
  }

  /// What came last time after the previous call at this depth, which is still on the stack. Passes run in a
  /// fixed order, so it is mostly right; and unlike a search, it need not wait for the phase's name to be
  /// loaded.
  known_call& next_guess() noexcept { return guesses_[top_[1].number % guess_count]; }

  PHASETRACE_DETAIL_OUT_OF_LINE void begin_bare(const raw_phase& phase) noexcept {
    const tree_writer::node_reference found = tree_.known_node_for(phase, top_->number, top_->subject);
    if (PHASETRACE_DETAIL_UNLIKELY(found.record == nullptr || top_->subject == disk::other_text))
      return begin_in_general(phase);
    next_guess() = {top_->place(), found.record, phase.name_id, found.number};
    open(phase, found, top_->subject);
  }

  PHASETRACE_DETAIL_FLAT void begin_with_subject(const raw_phase& phase) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(inherits_subject(phase)))
      return begin_in_general(phase);
    const std::uint32_t parent = parent_of(phase);
    const std::uint64_t hash = quick_hash(from_raw(phase.subject));
    tree_writer::node_reference found = tree_.known_node_by_text(phase, parent, hash);
    if (PHASETRACE_DETAIL_UNLIKELY(found.record == nullptr) &&
        (found = tree_.add_node_by_text(phase, parent, hash)).record == nullptr)
      return begin_in_general(phase);
    open_with_size(phase, found, found.record->subject);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void begin_in_general(const raw_phase& phase) noexcept {
    const std::uint32_t subject =
        inherits_subject(phase) ? top_->subject : tables_.text_number(from_raw(phase.subject), need::detail);
    const std::uint32_t parent = parent_of(phase);
    tree_writer::node_reference found = tree_.known_node_for(phase, parent, subject);
    if ((found.record == nullptr || subject == disk::other_text) &&
        (found = tree_.add_node_for(phase, parent, subject)).record == nullptr)
      return;
    open_with_size(phase, found, subject);
  }

  PHASETRACE_DETAIL_HOT void open_with_size(const raw_phase& phase, tree_writer::node_reference found,
                                            std::uint32_t subject) noexcept {
    if (phase.subject_size > 0)
      disk::store(found.record->size_sum,
                  found.record->size_sum + static_cast<std::uint64_t>(phase.subject_size));
    open(phase, found, subject);
  }

  PHASETRACE_DETAIL_HOT void open(const raw_phase& phase, tree_writer::node_reference found,
                                  std::uint32_t subject) noexcept {
    open_call* call = top_ + 1;
    call[0] = {phase.id, found.record, phase.subject.data, found.number, subject};
    // A first child has no previous call, so it is guessed from its parent, in the other half of the guesses.
    call[1].number = found.number + guess_count / 2;
    // In this order, and in that of `close`, only the top call can be one whose node is not open: see
    // `repair`.
    os::compiler_fence();
    top_ = call;
    disk::node_record& node = *found.record;
    disk::store(node.instant, advance_to(phase.start_ticks));
    disk::store(node.count, node.count + 1);
    disk::store(node.time, node.time | 1U);
  }

  /// Ends the top call.
  PHASETRACE_DETAIL_HOT void close(const raw_phase& phase) noexcept {
    const open_call& call = *top_;
    disk::node_record& node = *call.node;
    const std::uint64_t now = advance_to(phase.end_ticks);
    const std::uint64_t duration = now - node.instant;
    disk::store(node.time, node.time - 1 + 2 * duration);
    disk::store(node.instant, now);
    os::compiler_fence();
    --top_;
    if (duration < granularity_) {
      if (PHASETRACE_DETAIL_UNLIKELY(now >= calibrate_at_ || phase.head.attributes.count != 0))
        return finish_in_general(phase, now, duration);
      return count_thinned();
    }
    // Short phases soon fill a page, and the clock is calibrated then.
    if (PHASETRACE_DETAIL_UNLIKELY(
            !timeline_.try_add_short_phase(call.number, now, duration, details_in(phase))))
      finish_in_general(phase, now, duration);
  }

  /// Usually the phase is not in this recording. But if an earlier listener began it while being told of
  /// another, the two were heard in reverse, and the other has to end with it.
  PHASETRACE_DETAIL_OUT_OF_LINE void end_below_top(const raw_phase& phase) noexcept {
    const open_call* call = top_;
    while (call != calls_ && call->phase_id != phase.id)
      --call;
    if (call == calls_)
      return;
    raw_phase cut_short{};
    cut_short.subject_size = -1;
    cut_short.end_ticks = phase.end_ticks;
    while (top_->phase_id != phase.id) {
      cut_short.id = top_->phase_id;
      end_in_general(cut_short);
      recording_.count_drop(drop_reason::lost_end);
    }
    end_in_general(phase);
  }

  /// The rest of the end of the call that was just popped.
  PHASETRACE_DETAIL_OUT_OF_LINE void finish_in_general(const raw_phase& phase, std::uint64_t now,
                                                       std::uint64_t duration) noexcept {
    const std::uint32_t node = top_[1].number;
    if (now >= calibrate_at_)
      calibrate(now);
    for (std::size_t at = 0; at < phase.head.attributes.count; ++at)
      values_.add_attribute(node, attribute_at(phase.head.attributes, at), now);
    if (duration < granularity_)
      return count_thinned();
    timeline_.add_phase(
        node, now, duration,
        details_in(phase) != 0
            ? encoder_.start().add_signed(phase.subject_size).finish_with(phase.head.attributes)
            : "");
  }

  void count_thinned() noexcept { disk::store(tables_.thread().thinned, tables_.thread().thinned + 1); }

  /// A phase's beginning or end as a time in the recording, at least a nanosecond after the one before.
  ///
  /// So phases nest strictly, in every viewer's arithmetic, even if the clock is coarse or differs between
  /// cores, and even if an earlier listener ran a whole phase before this one heard of the current one.
  std::uint64_t advance_to(std::uint64_t ticks) noexcept {
    latest_ = larger(ticks, latest_ + nanosecond_);
    return latest_ - origin_;
  }

  PHASETRACE_DETAIL_COLD void calibrate(std::uint64_t instant) noexcept {
    const double rate = recording_.calibrate(instant);
    const auto ticks_in = [rate](double ns) {
      return static_cast<std::uint64_t>(smaller(larger(ns / rate, 0.0), 9e18));
    };
    calibrate_at_ = larger(recording_.clock().rate_holds_until(), origin_) - origin_;
    nanosecond_ = rate >= 1 ? 1 : ticks_in(1) + 2;
    granularity_ = recording_.has_timeline() ? ticks_in(static_cast<double>(recording_.plan().granularity_ns))
                                             : UINT64_MAX;
    timeline_.set_long_phase(ticks_in(long_phase_ns));
  }

  /// `reading` is null for an event.
  PHASETRACE_DETAIL_OUT_OF_LINE void add_message(listener_kind kind, const raw_message& sent,
                                                 const raw_reading* reading) noexcept {
    const std::uint64_t now = recording_.now();
    if (PHASETRACE_DETAIL_UNLIKELY(now >= calibrate_at_))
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

  // What every phase touches comes first. Times are ticks.
  open_call* top_ = calls_;
  const std::uint64_t origin_;
  std::uint64_t latest_;
  std::uint64_t nanosecond_ = 1;
  std::uint64_t granularity_ = 0;
  std::uint64_t calibrate_at_ = 0;
  timeline_writer timeline_;
  table_writer tables_;
  tree_writer tree_;

  recording& recording_;
  value_writer values_;
  /// The first stands for the root. The bus never has more phases open than the rest can hold.
  open_call calls_[stack_capacity + 2];
  /// Zero in fresh pages, which no name matches.
  known_call guesses_[guess_count];
  entry_encoder encoder_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
