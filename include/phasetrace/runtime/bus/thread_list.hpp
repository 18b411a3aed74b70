// What the bus keeps for each thread, and the list through which other threads see what it is doing.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/platform/posix/memory.hpp>
#include <phasetrace/platform/posix/threads.hpp>
#include <phasetrace/runtime/bus/phase_stack.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct listener;
struct listener_list;

/// One level of delivery. Its thread writes it; threads that unsubscribe read it, to learn what is in use.
struct delivery_slot {
  std::atomic<const listener_list*> list{nullptr};
  std::atomic<const listener*> calling{nullptr};

  void clear() noexcept {
    // Release: whoever sees these may free what this thread was using.
    calling.store(nullptr, std::memory_order_release);
    list.store(nullptr, std::memory_order_release);
  }
};

/// Ends and drops are delivered even at the nesting limit, so there are slots beyond it.
inline constexpr std::size_t delivery_slot_count = limits::nesting + 2;

/// Never freed: when its thread ends, the next new thread takes it over.
struct thread_state {
  thread_info info;
  delivery_slot slots[delivery_slot_count];
  /// A signal may come while any of the others is half written.
  delivery_slot signal_slot;
  /// Acquire and release on this hand over everything kept by thread index, in listeners too.
  std::atomic<bool> taken{true};
  thread_state* next = nullptr;
  phase_stack phases;

  bool is_in_callback() const noexcept { return slots[0].calling.load(std::memory_order_relaxed) != nullptr; }

  /// How many callbacks are running inside each other.
  std::size_t nesting() const noexcept {
    std::size_t level = 0;
    while (level < delivery_slot_count && slots[level].calling.load(std::memory_order_relaxed) != nullptr)
      ++level;
    return level;
  }
};

/// Grows to the most threads that used the bus at one time. Lock-free.
class thread_list {
public:
  /// A state for the calling thread. Null past the limit, or when there is no memory.
  thread_state* take(tick_clock& clock) noexcept {
    thread_state* state = first();
    while (state != nullptr && (state->taken.load(std::memory_order_relaxed) ||
                                state->taken.exchange(true, std::memory_order_acquire)))
      state = state->next;
    if (state == nullptr)
      state = add(clock);
    if (state != nullptr)
      identify(*state);
    return state;
  }

  static void give_back(thread_state& state) noexcept { state.taken.store(false, std::memory_order_release); }

  template <class Predicate>
  bool any_slot(Predicate matches) const noexcept {
    for (const thread_state* state = first(); state != nullptr; state = state->next)
      if (std::any_of(std::begin(state->slots), std::end(state->slots), matches) ||
          matches(state->signal_slot))
        return true;
    return false;
  }

  /// In a forked child, where only `survivor` (if not null) still runs. The other states were copied at any
  /// point of their work, so they stay taken and are never used again.
  void after_fork(thread_state* survivor) noexcept {
    for (thread_state* state = first(); state != nullptr; state = state->next) {
      if (state == survivor)
        continue;
      for (delivery_slot& slot : state->slots)
        slot.clear();
      state->signal_slot.clear();
    }
    if (survivor != nullptr)
      identify(*survivor);
  }

private:
  thread_state* first() const noexcept { return first_.load(std::memory_order_acquire); }

  void identify(thread_state& state) noexcept {
    state.info.id = os::thread_id();
    state.info.shortcut = {};
    state.info.serial = last_serial_.fetch_add(1, std::memory_order_relaxed) + 1;
  }

  thread_state* add(tick_clock& clock) noexcept {
    auto* state = os::create_in_pages<thread_state>();
    if (state == nullptr)
      return nullptr;
    state->next = first();
    do {
      state->info.index = state->next != nullptr ? state->next->info.index + 1 : 0;
      if (state->info.index == limits::threads) {
        os::destroy_in_pages(state);
        return nullptr;
      }
    } while (!first_.compare_exchange_weak(state->next, state));
    state->phases.start(state->info, clock);
    return state;
  }

  std::atomic<thread_state*> first_{nullptr};
  std::atomic<std::uint64_t> last_serial_{0};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
