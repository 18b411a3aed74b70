// The listener behind a session: it hands each message to the calling thread's lane.
#pragma once

#include <phasetrace/runtime/bus/per_thread.hpp>
#include <phasetrace/runtime/recorder/call_mover.hpp>
#include <phasetrace/runtime/recorder/recording.hpp>
#include <phasetrace/runtime/recorder/sample_lane.hpp>
#include <phasetrace/runtime/recorder/span_lane.hpp>
#include <phasetrace/runtime/recorder/usage_meter.hpp>
#include <phasetrace/support/lock.hpp>
#include <phasetrace/support/pages.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed pages. Any thread may use it once it is open.
///
/// It needs no fork handler. In a forked child, every thread has a new serial number, so the thread's first
/// message misses in `lanes_` and goes to `take_lane`. That function notices the new process id, and starts a
/// recording for the child. A child that only calls `exec` never starts a recording.
class recorder {
public:
  /// `plan` and the clock's state must outlive the recorder.
  recorder(const recording_plan& plan, tick_clock clock) noexcept
      : active_{plan.active}, plan_{plan}, clock_{clock} {}
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;

  /// A forked child does not destroy the lanes and the recording that it inherited, because the parent's
  /// threads may have been halfway through changing them.
  PHASETRACE_DETAIL_COLD ~recorder() {
    lanes_.clear();
    span_lanes_.clear();
    sample_lanes_.clear();
    meters_.clear();
    if (recording* own = own_recording())
      destroy_in_pages(own);
  }

  /// Starts this process's recording. Returns 0, or prints a warning and returns an errno value.
  PHASETRACE_DETAIL_COLD int open() noexcept {
    const os::undisturbed host;
    opened_by_ = os::process_id();
    auto* fresh = create_in_pages<recording>(plan_, clock_);
    const int error = fresh != nullptr ? fresh->open() : ENOMEM;
    if (error == 0)
      recording_.store(fresh, std::memory_order_release);
    else
      explain_failure_to_start(plan_.directory, error, warn);
    if (error != 0 && fresh != nullptr)
      destroy_in_pages(fresh);
    return error;
  }

  /// Null if it could not be opened, and in a forked child that has recorded nothing.
  recording* own_recording() const noexcept {
    recording* latest = recording_.load(std::memory_order_acquire);
    return latest != nullptr && latest->belongs_to_this_process() ? latest : nullptr;
  }

  // `active_` is relaxed, because it guards no data: a phase that another thread begins at the same moment
  // may or may not be recorded. `recall_cursors` changes the registry's version after the exchange, so a
  // thread that asks for its cursor again sees the new value.
  void set_active(bool active) noexcept {
    if (active_.exchange(active, std::memory_order_relaxed) != active)
      dispatcher_if_any()->recall_cursors();
  }
  bool is_active() const noexcept { return active_.load(std::memory_order_relaxed); }

  /// Chooses this recorder's bit in `raw_phase::recorded_by`. Relaxed, because the bit guards no data. A
  /// phase that is paused between the subscription and this call gets no bit, and is not recorded after it
  /// resumes.
  void set_listener_id(std::uint64_t id) noexcept { mark_.store(1U << id % 32, std::memory_order_relaxed); }

  /// The thread's cursor, for the bus to use. Null while the recorder is inactive.
  raw_cursor* lend(const raw_thread& thread) noexcept { return lane_for(thread); }

  void on_phase_begin(const raw_phase& phase) noexcept {
    if (lane* own = lane_for(*phase.head.thread)) {
      own->target().include(phase);
      own->begin(phase);
    }
  }

  /// Runs even when the recorder is inactive, so that a recorded phase always ends. It never creates a lane,
  /// because a thread without a lane has no recorded beginning.
  void on_phase_end(const raw_phase& phase) noexcept {
    if (lane* own = lanes_.find(*phase.head.thread))
      own->end(phase);
  }

  // A session that measures CPU time or memory subscribes these two functions instead of the two above, so
  // that other sessions pay for no test.

  void on_measured_begin(const raw_phase& phase) noexcept {
    if (usage_meter* meter = is_active() ? meter_for(*phase.head.thread) : nullptr)
      return meter->begin(phase, [&] { on_phase_begin(phase); });
    on_phase_begin(phase);
  }

  void on_measured_end(const raw_phase& phase) noexcept {
    lane* own = lanes_.find(*phase.head.thread);
    usage_meter* meter = meters_.find(*phase.head.thread);
    if (own != nullptr && meter != nullptr)
      meter->end(phase, [own](const raw_phase& measured) { own->end(measured); });
    else if (own != nullptr)
      own->end(phase);
  }

  void on_metric(const raw_metric& sent) noexcept {
    lane* own = lane_for(*sent.head.thread);
    if (own != nullptr || (own = lanes_.find(*sent.head.thread)) != nullptr)
      own->add_metric(sent, is_active());
  }

  void on_move(const raw_move& sent) noexcept {
    const auto reason = static_cast<move_reason>(sent.reason);
    moving_lane* own = lanes_.find(*sent.head.thread);
    // A phase that began while the session was active is recorded to its end.
    if (own == nullptr && reason == move_reason::resume && (is_active() || sent.count > 1))
      own = take_lane(lanes_, *sent.head.thread);
    if (own == nullptr)
      return;
    usage_meter* meter = plan_.cpu_time || plan_.memory ? meter_for(*sent.head.thread) : nullptr;
    if (reason == move_reason::pause)
      own->mover.pause(sent, meter, mark_.load(std::memory_order_relaxed));
    else if (reason == move_reason::resume)
      own->mover.resume(sent, meter, mark_.load(std::memory_order_relaxed));
    else if (reason == move_reason::refile)
      own->mover.refile(sent, meter);
  }

  /// A span may end on any thread, but is recorded in the lane of the thread that began it. A message with a
  /// `name_id` of 0 is an end.
  PHASETRACE_DETAIL_COLD void on_span(const raw_phase& span) noexcept {
    const holding guard{span_lock_};
    if (span.name_id == 0) {
      if (span_lane* own =
              span.depth < limits::threads ? span_lanes_.at(span.depth, os::process_id()) : nullptr)
        own->end_span(span);
    } else if (is_active()) {
      span_lane* own = span_lanes_.find(*span.head.thread);
      if (own != nullptr || (own = take_lane(span_lanes_, *span.head.thread)) != nullptr)
        own->begin_span(span);
    }
  }

  void on_event(const raw_message& sent) noexcept {
    if (lane* own = lane_for(*sent.thread))
      own->add_event(sent);
  }

  template <listener_kind Kind>
  void on_reading(const raw_reading& sent) noexcept {
    if (lane* own = lane_for(*sent.head.thread))
      own->add_reading(Kind, sent);
  }

  PHASETRACE_DETAIL_COLD void on_drop(const raw_reading& sent) noexcept {
    const auto reason = static_cast<drop_reason>(sent.value.as.integer);
    if (lane* own = reason == drop_reason::jumped_out ? lanes_.find(*sent.head.thread) : nullptr)
      own->repair();
    // In a forked child, a drop may be the first message, so start the child's recording here. But not inside
    // a signal handler, because `take_lane` takes a lock.
    if (reason != drop_reason::in_signal_handler)
      lane_for(*sent.head.thread);
    if (const recording* own = is_active() ? own_recording() : nullptr)
      own->count_drop(reason);
  }

  /// Runs inside a signal handler.
  void on_sample(const raw_sample& sent) noexcept {
    recording* own = is_active() ? own_recording() : nullptr;
    if (sample_lane* stacks = own != nullptr ? sample_lanes_.find_or_take(*sent.head.thread, *own) : nullptr)
      stacks->add(sent);
    else if (own != nullptr)
      own->count_drop(drop_reason::no_memory);
  }

private:
  lane* lane_for(const raw_thread& thread) noexcept {
    if (!is_active())
      return nullptr;
    lane* own = lanes_.find(thread);
    return own != nullptr ? own : take_lane(lanes_, thread);
  }

  template <class Lane>
  PHASETRACE_DETAIL_COLD Lane* take_lane(per_thread<Lane>& lanes, const raw_thread& thread) noexcept {
    const os::undisturbed host;
    const holding guard{lock_};
    if (opened_by_ != os::process_id())
      open();
    recording* own = own_recording();
    if (own == nullptr) {
      set_active(false);
      return nullptr;
    }
    Lane* taken = lanes.take(thread, *own);
    if (taken != nullptr)
      taken->hand_to(thread, os::name_of_this_thread());
    else
      own->count_drop(drop_reason::no_memory);
    return taken;
  }

  usage_meter* meter_for(const raw_thread& thread) noexcept {
    usage_meter* own = meters_.find(thread);
    if (own == nullptr && (own = meters_.take(thread)) != nullptr)
      own->restart(plan_.cpu_time, plan_.memory);
    if (const recording* target = own == nullptr ? own_recording() : nullptr)
      target->count_drop(drop_reason::no_memory);
    return own;
  }

  std::atomic<bool> active_;
  std::atomic<std::uint32_t> mark_{0};
  const recording_plan& plan_;
  const tick_clock clock_;
  /// The release store in `open` pairs with the acquire load in `own_recording`, so any thread or signal
  /// handler that finds the pointer sees a fully opened recording.
  std::atomic<recording*> recording_{nullptr};

  /// Taken once by each new thread. It guards `opened_by_`.
  process_lock lock_;
  std::uint32_t opened_by_ = 0;
  per_thread<moving_lane> lanes_;
  /// Guards the contents of `span_lanes_`, which any thread may write when it ends a span.
  process_lock span_lock_;
  per_thread<span_lane> span_lanes_;
  per_thread<sample_lane> sample_lanes_;
  per_thread<usage_meter> meters_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
