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

/// Never freed: a signal may be on its way. When its thread has ended, a new one takes it over.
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

  std::atomic<std::uint64_t> owner{0};
  os::sample_trigger trigger;
  /// As in `thread_info`, which tells it from an earlier thread with the same id. 0 if it has only been seen
  /// from outside.
  std::atomic<std::uint64_t> serial{0};
  /// Its CPU clock at the last signal. 0 after it was armed.
  std::atomic<std::int64_t> last_cpu_ns{0};
  sampled_thread* next = nullptr;

  // The rest belongs to the thread and its signal handler.
  os::address_range stack;
  os::sample_stack room;
  /// As in `thread_info`, if `serial` is set.
  std::uint32_t index = 0;
  /// How far the handler's CPU time has run ahead of the thread's own.
  std::int64_t debt_ns = 0;
  /// Signals in a row that found no capture open.
  std::uint32_t idle_signals = 0;
  period_schedule periods;
  stack_walker walker;
  phasetrace_abi_frame frames[limits::stack_frames];
};

/// Grows to the most threads that were sampled at one time.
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

  /// One thread at a time. Null when there is no memory.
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

  /// In a forked child.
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
  std::atomic<sampled_thread*> first_{nullptr};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
