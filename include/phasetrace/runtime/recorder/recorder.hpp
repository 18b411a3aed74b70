// The listener behind a session: it hands each message to the calling thread's lane.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/platform/posix/memory.hpp>
#include <phasetrace/platform/posix/threads.hpp>
#include <phasetrace/runtime/recorder/lane.hpp>
#include <phasetrace/runtime/recorder/recording.hpp>
#include <phasetrace/runtime/recorder/sample_lanes.hpp>

#include <atomic>
#include <cstddef>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in fresh pages. Any thread may use it once it is open.
///
/// It needs no fork handler. In a child every thread has a new serial, so its first message takes the slow
/// path, which notices the new process and starts a recording for it. A child that only calls `exec` never
/// does.
class recorder {
public:
  recorder(recording_options options, tick_clock& clock)
      : active_{options.active}, options_{std::move(options)}, clock_{clock} {}
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;

  /// What a child inherited is left as it is: the parent's threads may have been halfway through changing it.
  ~recorder() {
    recording* own = own_recording();
    for (std::size_t i = 0; i < lane_count_; ++i)
      if (lane* each = places_[i].held; each != nullptr && &each->target() == own)
        os::destroy_in_pages(each);
    sample_lanes_.destroy(own);
    if (own != nullptr)
      os::destroy_in_pages(own);
  }

  /// Starts this process's recording. A failure is also reported as a warning.
  status open() {
    const os::undisturbed host;
    opened_by_ = os::process_id();
    auto* fresh = os::create_in_pages<recording>(options_, clock_);
    status outcome = fresh != nullptr ? fresh->open() : no_memory_to_record();
    if (outcome)
      recording_.store(fresh, std::memory_order_release);
    else
      os::warn({outcome.error()});
    if (!outcome && fresh != nullptr)
      os::destroy_in_pages(fresh);
    return outcome;
  }

  /// Null if it could not be opened, and in a forked child that has recorded nothing.
  recording* own_recording() const noexcept {
    recording* latest = recording_.load(std::memory_order_acquire);
    return latest != nullptr && latest->belongs_to_this_process() ? latest : nullptr;
  }

  // Relaxed: a phase that begins on another thread at the same moment may fall on either side.
  void set_active(bool active) noexcept { active_.store(active, std::memory_order_relaxed); }
  bool is_active() const noexcept { return active_.load(std::memory_order_relaxed); }

  PHASETRACE_DETAIL_HOT void on_phase_begin(const open_phase& phase) noexcept {
    const thread_info::shortcut_slot& shortcut = phase.thread->shortcut;
    if (PHASETRACE_DETAIL_UNLIKELY(shortcut.owner != identity_ || !is_active()))
      return begin_without_shortcut(phase);
    static_cast<lane*>(shortcut.data)->begin(phase);
  }

  /// Also when inactive, and never in a new lane: an end matters only where its beginning was recorded.
  PHASETRACE_DETAIL_HOT void on_phase_end(const finished_phase& phase) noexcept {
    const thread_info::shortcut_slot& shortcut = phase.thread->shortcut;
    if (PHASETRACE_DETAIL_UNLIKELY(shortcut.owner != identity_))
      return end_without_shortcut(phase);
    static_cast<lane*>(shortcut.data)->end(phase);
  }

  void on_event(const event& sent) noexcept { add(sent); }
  void on_duration(const duration_event& sent) noexcept { add(sent); }
  void on_time_span(const time_span_event& sent) noexcept { add(sent); }
  void on_scalar(const scalar_event& sent) noexcept { add(sent); }

  void on_drop(const drop_event& sent) noexcept {
    if (const lane* own = lane_for(*sent.thread))
      own->target().count_drop(sent.reason);
  }

  /// Inside a signal handler.
  void on_sample(const experimental::sample_event& sent) noexcept {
    if (recording* own = is_active() ? own_recording() : nullptr)
      sample_lanes_.add(*own, sent);
  }

private:
  struct lane_place {
    /// Of the thread that the lane was last handed to.
    std::uint64_t thread_serial;
    lane* held;
  };

  PHASETRACE_DETAIL_OUT_OF_LINE void begin_without_shortcut(const open_phase& phase) noexcept {
    if (lane* own = lane_for(*phase.thread)) {
      phase.thread->shortcut = {identity_, own};
      own->target().include(phase);
      own->begin(phase);
    }
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void end_without_shortcut(const finished_phase& phase) noexcept {
    if (const lane_place& place = places_[phase.thread->index]; place.thread_serial == phase.thread->serial)
      place.held->end(phase);
  }

  template <class Message>
  void add(const Message& sent) noexcept {
    if (lane* own = lane_for(*sent.thread))
      own->add(sent);
  }

  lane* lane_for(const thread_info& thread) noexcept {
    if (!is_active())
      return nullptr;
    const lane_place& place = places_[thread.index];
    return place.thread_serial == thread.serial ? place.held : take_lane(thread);
  }

  PHASETRACE_DETAIL_COLD lane* take_lane(const thread_info& thread) noexcept {
    const os::undisturbed host;
    // Opening allocates, and the host's allocator may itself record.
    if (opening_thread_.load(std::memory_order_relaxed) == thread.serial)
      return nullptr;
    const os::holding guard{lock_};
    if (opened_by_ != os::process_id()) {
      opening_thread_.store(thread.serial, std::memory_order_relaxed);
      open();
      opening_thread_.store(0, std::memory_order_relaxed);
    }
    recording* own = own_recording();
    if (own == nullptr) {
      set_active(false);
      return nullptr;
    }
    lane*& taken = places_[thread.index].held;
    if (taken == nullptr || &taken->target() != own)
      taken = os::create_in_pages<lane>(*own);
    if (taken == nullptr) {
      own->count_drop(drop_reason::no_memory);
      return nullptr;
    }
    lane_count_ = std::max<std::size_t>(lane_count_, thread.index + 1);
    places_[thread.index].thread_serial = thread.serial;
    taken->hand_to(thread);
    return taken;
  }

  std::atomic<bool> active_;
  /// Not its address, which a later recorder may have.
  const std::uint64_t identity_ = os::random_bits() | 1U;
  const recording_options options_;
  tick_clock& clock_;
  std::atomic<recording*> recording_{nullptr};
  std::atomic<std::uint64_t> opening_thread_{0};
  /// Taken once by each new thread. It guards the two members below.
  os::per_process_lock lock_;
  std::uint32_t opened_by_ = 0;
  std::size_t lane_count_ = 0;
  /// By thread index; each is touched only by the thread that has that index. Zero in fresh pages.
  lane_place places_[limits::threads];
  sample_lanes sample_lanes_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
