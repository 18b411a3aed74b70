// What the bus keeps for each thread, and the list through which other threads see what it is doing.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/runtime/bus/mailbox.hpp>
#include <phasetrace/runtime/bus/phase_stack.hpp>
#include <phasetrace/support/pages.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct listener;
struct listener_list;
struct task_state;

/// The state of one entry into the bus (see entry.hpp). Only the owning thread writes it.
///
/// The first three members are hazard pointers, which `thread_list::is_in_use` reads from other threads: see
/// registry.hpp. Every store to them is a release store, because overwriting a hazard pointer gives up the
/// object that it protected. That store pairs with the acquire load in `is_in_use`, so this thread's use of
/// the object happens-before the object is freed.
struct delivery_slot {
  std::atomic<const listener_list*> list{nullptr};
  std::atomic<const listener*> calling{nullptr};
  /// The recorder whose file this thread is writing directly, through a cursor or a cached counter.
  std::atomic<const listener*> lender{nullptr};
  /// The caller's stack pointer; 0 while there is no entry at this level.
  std::uintptr_t entered_at = 0;
  /// The host's code may be running, and may enter the bus again.
  bool is_calling_out = false;

  void clear() noexcept {
    // A thread that sees these nulls may free what this thread was using.
    calling.store(nullptr, std::memory_order_release);
    lender.store(nullptr, std::memory_order_release);
    list.store(nullptr, std::memory_order_release);
  }
};

/// Marks a slot as entered until the end of the scope. The compiler fences keep the bus's work between the
/// two stores, as a signal handler on this thread sees it.
class entered_scope {
public:
  PHASETRACE_DETAIL_HOT entered_scope(delivery_slot& slot, std::uintptr_t here) noexcept : slot_{slot} {
    slot_.entered_at = here;
    os::compiler_fence();
  }
  PHASETRACE_DETAIL_HOT ~entered_scope() {
    os::compiler_fence();
    slot_.entered_at = 0;
  }
  entered_scope(const entered_scope&) = delete;
  entered_scope& operator=(const entered_scope&) = delete;

private:
  delivery_slot& slot_;
};

/// Calls `run()`, during which the host's code may enter the bus again.
template <class Run>
PHASETRACE_DETAIL_HOT inline void call_out(delivery_slot& slot, Run run) noexcept {
  os::compiler_fence();
  slot.is_calling_out = true;
  os::compiler_fence();
  run();
  os::compiler_fence();
  slot.is_calling_out = false;
  os::compiler_fence();
}

/// Ends and drops are delivered even at the nesting limit, so there are slots beyond it.
inline constexpr std::size_t delivery_slot_count = limits::nesting + 2;

/// One thread's cached fast path for phases. It exists when the listeners for phases are at most one recorder
/// and one other listener.
struct phase_route {
  /// The registry's version for which the route was planned. The registry's version is never 0, so 0 means
  /// that the route is stale.
  std::uint64_t version = 0;
  /// Equal to `version` if there is a cursor, there is no other listener, and the clock is the processor's
  /// counter. Otherwise 0.
  std::uint64_t plain_version = 0;
  /// False if phases must be delivered through the registry's lists.
  bool exists = false;
  /// The recorder, and the cursor that it lent. Either both are null or neither is.
  const listener* lender = nullptr;
  phasetrace_abi_cursor* cursor = nullptr;
  const listener* other = nullptr;
  std::uint64_t newest_listener = 0;
};

/// The cached addresses that one PHASETRACE_COUNT adds to: see counters.hpp.
struct counter_cache {
  const char* literal;
  std::uint64_t phase_id, stamp;
  const listener* recorder;
  /// The sum in the recording, and the sum in the phase's own attributes.
  std::uint64_t* total;
  std::int64_t* share;
};

/// Never freed: when its thread ends, the next new thread takes it over.
struct thread_state {
  raw_thread info{sizeof info, 0, 0, 0, 0, 1};
  phase_route route;
  /// Indexed by nesting level. Of the two extra slots, the first is for an entry that is too deep to deliver
  /// anything. The last is never entered, and ends the loops over this array.
  delivery_slot slots[delivery_slot_count + 2];
  /// For deliveries from a signal handler, which may interrupt a write to any of the other slots.
  delivery_slot signal_slot;
  /// Whether a thread owns this state. The release store in `give_back` pairs with the acquire exchange in
  /// `take`. So the next owner sees everything that the previous owner wrote, both here and in whatever
  /// listeners keep by thread index. The relaxed load in `take` only skips states that look busy; a stale
  /// true at worst allocates one more state.
  std::atomic<bool> taken{true};
  thread_state* next = nullptr;
  os::address_range stack;
  bool knows_stack = false;
  /// Incremented whenever an address cached in a `counter_cache` may have become invalid.
  std::uint64_t moves = 0;
  /// Dummy sums for a `counter_cache` that has no recording or no attribute, so that `try_count` needs no
  /// test.
  std::uint64_t unused_total = 0;
  std::int64_t unused_share = 0;
  task_state* spare_tasks = nullptr;
  const interned_name* recent_names[256];
  phase_stack phases;
  counter_cache counters[128];
  raw_phase* moving[stack_capacity];
  mailbox mail;

  bool is_in_callback() const noexcept { return slots[0].is_calling_out; }

  /// How many callbacks are running inside each other, which is the level of the current entry.
  std::size_t nesting() const noexcept {
    std::size_t level = 0;
    while (slots[level].is_calling_out)
      ++level;
    return level;
  }
};

/// A lock-free linked list that only grows, up to the largest number of threads that used the bus at once.
class thread_list {
public:
  /// A state for the calling thread. Null past the limit, or when there is no memory.
  PHASETRACE_DETAIL_COLD thread_state* take() noexcept {
    thread_state* state = first();
    while (state != nullptr && (state->taken.load(std::memory_order_relaxed) ||
                                state->taken.exchange(true, std::memory_order_acquire)))
      state = state->next;
    if (state == nullptr)
      state = add();
    if (state != nullptr)
      identify(*state);
    return state;
  }

  static void give_back(thread_state& state) noexcept { state.taken.store(false, std::memory_order_release); }

  /// Null if there is none.
  thread_state* find(std::uint32_t index) const noexcept {
    thread_state* state = first();
    while (state != nullptr && state->info.index != index)
      state = state->next;
    return state;
  }

  /// Whether any thread's hazard pointers protect this list or listener. A false result is reliable only
  /// after the object was unpublished and the heavy fence was issued.
  bool is_in_use(const void* list_or_listener) const noexcept {
    const auto holds = [list_or_listener](const delivery_slot& slot) {
      return slot.list.load(std::memory_order_acquire) == list_or_listener ||
             slot.calling.load(std::memory_order_acquire) == list_or_listener ||
             slot.lender.load(std::memory_order_acquire) == list_or_listener;
    };
    for (const thread_state* state = first(); state != nullptr; state = state->next) {
      for (const delivery_slot& slot : state->slots)
        if (holds(slot))
          return true;
      if (holds(state->signal_slot))
        return true;
    }
    return false;
  }

  /// Call in a forked child, where `survivor` (which may be null) is the only thread. Clears the other
  /// threads' hazard pointers. Their states may have been copied halfway through a change, so they stay taken
  /// and are never reused.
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
  /// The acquire load pairs with the compare-exchange in `add`, and makes each state's `next` and `index`
  /// visible.
  thread_state* first() const noexcept { return first_.load(std::memory_order_acquire); }

  void identify(thread_state& state) noexcept {
    state.info.id = os::thread_id();
    state.knows_stack = false;
    state.route = {};
    ++state.moves;
    state.info.serial = last_serial_.fetch_add(1, std::memory_order_relaxed) + 1;
  }

  thread_state* add() noexcept {
    auto* state = create_in_pages<thread_state>();
    if (state == nullptr)
      return nullptr;
    state->next = first();
    do {
      state->info.index = state->next != nullptr ? state->next->info.index + 1 : 0;
      if (state->info.index == limits::threads) {
        destroy_in_pages(state);
        return nullptr;
      }
    } while (!first_.compare_exchange_weak(state->next, state));
    state->phases.start(state->info);
    return state;
  }

  std::atomic<thread_state*> first_{nullptr};
  /// Relaxed: the serial numbers only have to be unique.
  std::atomic<std::uint64_t> last_serial_{0};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
