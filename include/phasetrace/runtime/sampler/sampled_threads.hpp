// The threads that have a trigger, and what each needs to take a sample.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/platform/sampling.hpp>
#include <phasetrace/runtime/sampler/period_schedule.hpp>
#include <phasetrace/runtime/sampler/stack_walker.hpp>
#include <phasetrace/support/pages.hpp>

#include <atomic>
#include <cstdint>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Never freed, because a signal for the thread may still be pending. When the thread has ended, a new thread
/// reuses the object.
struct sampled_thread {
  explicit sampled_thread(const os::permanent_modules& permanent) noexcept : walker{permanent} {}

  static std::uint64_t owner_for(std::uint32_t process, std::uint32_t thread) noexcept {
    return std::uint64_t{process} << 32U | thread;
  }
  std::uint32_t process() const noexcept {
    return static_cast<std::uint32_t>(owner.load(std::memory_order_acquire) >> 32U);
  }
  std::uint32_t thread() const noexcept {
    return static_cast<std::uint32_t>(owner.load(std::memory_order_acquire));
  }

  /// The process id and the thread id. `find_or_add` resets the object, and then stores the new owner with
  /// release ordering. That pairs with the acquire load in `find`, so a signal handler that finds its thread
  /// here sees the reset members.
  std::atomic<std::uint64_t> owner{0};
  os::sample_trigger trigger;
  /// The thread's serial number from `thread_info`, which distinguishes it from an earlier thread with the
  /// same id. 0 if the thread was armed only by the scout (thread_scout.hpp).
  ///
  /// Relaxed: it is written only under the sampler's lock, and has two readers without that lock.
  /// `arm_this_thread` compares it with the caller's serial, which no other thread ever stores. The signal
  /// handler tests it for 0, where a stale value misjudges at most one sample.
  std::atomic<std::uint64_t> serial{0};
  /// The thread's CPU clock at the last signal, or 0 just after the thread was armed. Relaxed, because it
  /// guards no data. A race between arming and the handler gives one sample a wrong CPU time.
  std::atomic<std::int64_t> last_cpu_ns{0};
  sampled_thread* next = nullptr;

  // Only the thread and its signal handler use the remaining members.
  os::address_range stack;
  os::sample_stack room;
  /// The thread's index from `thread_info`. Valid only if `serial` is not 0.
  std::uint32_t index = 0;
  /// Limits the sampler's overhead. It grows with the CPU time of slow stack walks, and shrinks as the thread
  /// runs. See `sampler::most_debt_ns`.
  std::int64_t debt_ns = 0;
  /// Signals in a row that found no capture open.
  std::uint32_t idle_signals = 0;
  period_schedule periods;
  stack_walker walker;
  phasetrace_abi_frame frames[limits::stack_frames];
};

/// A linked list that only grows, up to the largest number of threads that were sampled at once.
class sampled_threads {
public:
  const os::permanent_modules& permanent() const noexcept { return permanent_; }

  /// Any thread; signal-safe.
  sampled_thread* find(std::uint32_t process, std::uint32_t thread) const noexcept {
    sampled_thread* each = first();
    while (each != nullptr &&
           each->owner.load(std::memory_order_acquire) != sampled_thread::owner_for(process, thread))
      each = each->next;
    return each;
  }

  /// Call with the sampler's lock held. Returns null when there is no memory.
  PHASETRACE_DETAIL_COLD sampled_thread* find_or_add(std::uint32_t process, std::uint32_t thread) noexcept {
    if (sampled_thread* known = find(process, thread))
      return known;
    sampled_thread* taken = first();
    while (taken != nullptr && taken->process() == process && os::thread_exists(taken->thread()))
      taken = taken->next;
    if (taken == nullptr && (taken = add()) == nullptr)
      return nullptr;
    if (taken->process() == process)
      taken->trigger.stop();
    else
      taken->trigger.disown();
    taken->serial.store(0, std::memory_order_relaxed);
    taken->stack = {};
    taken->owner.store(sampled_thread::owner_for(process, thread), std::memory_order_release);
    return taken;
  }

  template <class Predicate>
  void disarm_if(std::uint32_t process, Predicate chosen) noexcept {
    for (sampled_thread* each = first(); each != nullptr; each = each->next)
      if (each->process() == process && chosen(*each))
        each->trigger.stop();
  }

  /// Call in a forked child, to forget the triggers of the parent's threads.
  void disown_all_but(std::uint32_t process) noexcept {
    for (sampled_thread* each = first(); each != nullptr; each = each->next)
      if (each->process() != process) {
        each->trigger.disown();
        each->room.leave_service();
      }
  }

private:
  sampled_thread* first() const noexcept { return first_.load(std::memory_order_acquire); }

  sampled_thread* add() noexcept {
    auto* added = create_in_pages<sampled_thread>(permanent_);
    if (added == nullptr)
      return nullptr;
    if (!added->room.allocate()) {
      destroy_in_pages(added);
      return nullptr;
    }
    added->next = first();
    first_.store(added, std::memory_order_release);
    return added;
  }

  const os::permanent_modules permanent_;
  /// `add` publishes a new element with a release store, which pairs with the acquire load in `first`. So a
  /// signal handler can walk the list without a lock. The sampler's lock keeps two calls of `add` apart.
  std::atomic<sampled_thread*> first_{nullptr};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
