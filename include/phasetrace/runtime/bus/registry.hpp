// The set of listeners, and how a message reaches them with no lock and no write to memory that threads
// share.
//
// Listeners and lists are reclaimed with hazard pointers, which each thread keeps in its `delivery_slot`s:
//
//     a thread that delivers                     a thread that unsubscribes
//     slot.calling = listener;                   listener->subscribed = false;
//     fence.light();                             fence.heavy();
//     if (listener->subscribed) call(listener);  wait until no slot holds listener;
//     slot.calling = nullptr;                    destroy the listener's object;
//
// The asymmetric fence (fence.hpp) guarantees that at least one side sees the other's store. So either the
// call is skipped, or the unsubscribing thread waits for it. If both sides could miss, a destroyed listener
// would be called. A list is protected in the same way, through `slot.list` and a second load of `lists_`.
//
// There are two faster paths. `enter_sole` skips the list when a kind has only one listener. A `phase_route`
// caches a thread's listeners for phases, and is validated against `version()`.
#pragma once

#include <phasetrace/runtime/bus/cursor.hpp>
#include <phasetrace/runtime/bus/fence.hpp>
#include <phasetrace/runtime/bus/listener.hpp>
#include <phasetrace/runtime/bus/thread_list.hpp>
#include <phasetrace/runtime/bus/tick_clock.hpp>
#include <phasetrace/support/lock.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Any thread may use it. A listener is never called or destroyed while the registry's lock is held.
class registry {
public:
  /// Call once, before any other member. `listening` gets a bit for each kind that has listeners.
  void start(const thread_list& threads, tick_clock clock, std::uint32_t& listening) noexcept {
    threads_ = &threads;
    clock_ = clock;
    listening_ = &listening;
    fence_.prepare();
  }

  /// The id of the newest listener. This acquire load pairs with the release store in `add`, which follows
  /// `publish_lists`. So any list that the caller loads afterwards has every subscribed listener up to this
  /// id.
  std::uint64_t newest() const noexcept { return newest_.load(std::memory_order_acquire); }
  /// Call it after `newest()`. Relaxed is then enough: `add` stores this flag before `newest_`, so the flag
  /// covers every listener that will receive the phase.
  bool detects_exceptions() const noexcept { return detects_exceptions_.load(std::memory_order_relaxed); }

  /// Calls the listeners of `kind` whose id is at most `newest_id`. The thread must have a free slot.
  void deliver(thread_state& thread, listener_kind kind, const raw_message& message,
               std::uint64_t newest_id) const noexcept {
    deliver_in(thread.slots[thread.nesting()], kind, message, newest_id, false);
  }

  /// Like `deliver`, through `slot`, which must be a free slot of the calling thread. Signal-safe if the
  /// listeners are.
  PHASETRACE_DETAIL_OUT_OF_LINE void deliver_in(delivery_slot& slot, listener_kind kind,
                                                const raw_message& message, std::uint64_t newest_id,
                                                bool only_to_leaves) const noexcept {
    const auto index = static_cast<std::size_t>(kind);
    const listener_list* list = lists_[index].load(std::memory_order_acquire);
    if (list == nullptr)
      return;
    // Store the hazard pointer and reload, until the list is still current after the store. The acquire loads
    // pair with the release exchange in `publish_lists`, and make the list's entries visible.
    for (const listener_list* announced = nullptr; announced != list;) {
      announced = list;
      slot.list.store(announced, std::memory_order_release);
      fence_.light();
      list = lists_[index].load(std::memory_order_acquire);
    }
    // The list holds a reference to each `listener`, so `subscribed` is safe to read. The hazard pointer in
    // `calling` protects the subscriber's object.
    for (const listener* each : *list) {
      slot.calling.store(each, std::memory_order_release);
      fence_.light();
      if (each->subscribed.load(std::memory_order_relaxed) && each->id <= newest_id &&
          each->accepts(message.name) && (each->spec.is_leaf != 0 || !only_to_leaves))
        call(*each, slot, kind, message);
    }
    slot.clear();
  }

  PHASETRACE_DETAIL_HOT static void call(const listener& to, delivery_slot& slot, listener_kind kind,
                                         const raw_message& message) noexcept {
    const auto deliver = [&] { to.spec.deliver[to_raw(kind)](to.spec.object, &message); };
    if (PHASETRACE_DETAIL_UNLIKELY(to.spec.is_leaf == 0))
      call_out(slot, deliver);
    else
      deliver();
  }

  /// The fast path for the common case, at a third of the cost of `deliver`: the thread is outside any
  /// callback, and `kind` has exactly one listener, which has no prefix. Returns that listener, protected by
  /// a hazard pointer; call the listener, and then `leave_sole`. Returns null in any other case.
  ///
  /// The first load is relaxed, because the pointer is not dereferenced until the second load confirms it.
  /// That acquire load pairs with the release store in `publish_sole_listeners`.
  PHASETRACE_DETAIL_HOT const listener* enter_sole(thread_state& thread, listener_kind kind) const noexcept {
    const std::atomic<const listener*>& current = sole_[static_cast<std::size_t>(kind)];
    const listener* sole = current.load(std::memory_order_relaxed);
    if (PHASETRACE_DETAIL_UNLIKELY(sole == nullptr))
      return nullptr;
    thread.slots[0].calling.store(sole, std::memory_order_release);
    // A compiler barrier is enough here, because the thread that unsubscribes issues `membarrier`. Without
    // `membarrier`, `sole_` stays null.
    os::compiler_fence();
    if (PHASETRACE_DETAIL_UNLIKELY(current.load(std::memory_order_acquire) != sole)) {
      leave_sole(thread);
      return nullptr;
    }
    return sole;
  }

  /// The only listener of `kind`, or null. No hazard pointer is set, so do not dereference the result. It
  /// stays valid for as long as `version()` is unchanged.
  const listener* sole(listener_kind kind) const noexcept {
    return sole_[to_raw(kind)].load(std::memory_order_acquire);
  }
  bool has_any(listener_kind kind) const noexcept { return (os::load(*listening_) & bit_of(kind)) != 0; }

  static void leave_sole(thread_state& thread) noexcept {
    thread.slots[0].calling.store(nullptr, std::memory_order_release);
  }

  /// Changes whenever a listener is added or removed, and on `recall_cursors`. A thread stores hazard
  /// pointers for its route, and then checks that the version is still the one that the route was planned
  /// for.
  ///
  /// The compiler fence keeps this load after those stores; it is the light half of the asymmetric fence. The
  /// acquire load pairs with the increments, so the caller sees everything that was written before the
  /// increment that it reads.
  PHASETRACE_DETAIL_HOT std::uint64_t version() const noexcept {
    os::compiler_fence();
    return version_.load(std::memory_order_acquire);
  }

  /// Makes every thread plan its route again. It adds 2 to keep the version's parity, so it needs no lock.
  void recall_cursors() noexcept { version_.fetch_add(2); }

  /// Rebuilds `thread.route`. Call it only in a thread's outermost entry.
  ///
  /// This is the read side of a seqlock, whose writer is `publish_sole_listeners`. The four members are
  /// loaded between two loads of the version, and are used only if the version is odd and unchanged. If one
  /// of these acquire loads sees a newer writer's release store, that writer's first increment happens-before
  /// the second load of the version, so the check fails. The route then stays stale, and this phase takes the
  /// general path.
  ///
  /// The second load of the version also validates the hazard pointer that protects the call of `lend`.
  PHASETRACE_DETAIL_COLD void plan_route(thread_state& thread) const noexcept {
    phase_route route;
    const std::uint64_t planned = version();
    thread.route.version = thread.route.plain_version = 0;
    route.exists = has_route_.load(std::memory_order_acquire);
    route.lender = lender_.load(std::memory_order_acquire);
    route.other = beside_lender_.load(std::memory_order_acquire);
    route.newest_listener = newest_in_route_.load(std::memory_order_acquire);
    thread.slots[0].lender.store(route.lender, std::memory_order_release);
    if (planned % 2 != 0 && version() == planned) {
      if (route.exists && route.lender != nullptr)
        route.cursor = route.lender->spec.lend(route.lender->spec.object, &thread.info, cursor_version);
      if (route.cursor == nullptr && route.lender != nullptr) {
        route.exists &= route.other == nullptr;
        route.other = std::exchange(route.lender, nullptr);
      }
      thread.route = route;
      os::compiler_fence();
      thread.route.version = planned;
      if (route.cursor != nullptr && route.other == nullptr && clock_.uses_counter())
        thread.route.plain_version = planned;
    }
    thread.slots[0].lender.store(nullptr, std::memory_order_release);
  }

  /// Returns the new listener's id, or 0 when there is no memory. Takes ownership of `spec.object` either
  /// way.
  PHASETRACE_DETAIL_COLD std::uint64_t add(const raw_listener& spec) noexcept {
    listener* added = listener::create(spec);
    if (added == nullptr) {
      spec.destroy(spec.object);
      return 0;
    }
    std::uint64_t id = 0;
    bool is_in_all_lists = false;
    {
      const holding guard{lock_};
      id = added->id = newest() + 1;
      append(subscribed_, added);
      is_in_all_lists = publish_lists(added->kinds);
      newest_.store(id, std::memory_order_release);
    }
    // Memory ran out for some of the lists. Undo the subscription, because a listener must not receive
    // beginnings without their ends.
    if (!is_in_all_lists) {
      remove(id, 0);
      return 0;
    }
    collect(nullptr);
    return id;
  }

  /// Unsubscribes the listener with this id, or every callback if `id` is 0. Waits until the removed
  /// listeners are not running on any thread, and destroys their objects. If a listener is still running
  /// after `patience_ns`, a later `add` or `remove` destroys its object instead.
  PHASETRACE_DETAIL_COLD void remove(std::uint64_t id, std::int64_t patience_ns) noexcept {
    const auto chosen = [id](const listener& each) {
      return id != 0 ? each.id == id : each.spec.is_callback != 0;
    };
    const void* const waiter = patience_ns > 0 ? &chosen : nullptr; // Unique to this call.
    {
      const holding guard{lock_};
      listener* removed = extract_if(subscribed_, chosen);
      std::uint32_t kinds = 0;
      for (listener* each = removed; each != nullptr; each = each->next) {
        each->subscribed.store(false, std::memory_order_relaxed);
        each->awaited_by = waiter;
        kinds |= each->kinds;
      }
      publish_lists(kinds);
      append(departing_, removed);
      heavy_fence();
    }
    const std::int64_t start_ns = os::steady_ns();
    for (unsigned attempt = 0; waiter != nullptr && any_departing_runs(chosen) &&
                               os::steady_ns() - start_ns < patience_ns && os::back_off(attempt);)
      ++attempt;
    collect(waiter);
  }

  /// Calls `visit(listener)` under the lock.
  template <class Visit>
  void for_each(Visit visit) noexcept {
    const holding guard{lock_};
    for (const listener* each = subscribed_; each != nullptr; each = each->next)
      visit(*each);
  }

  /// The lock is held across `fork`, so that the child never inherits a half-made change.
  void lock_for_fork() noexcept { lock(lock_.holder); }
  void unlock_after_fork() noexcept { unlock(lock_.holder); }

private:
  static void append(listener*& chain, listener* added) noexcept {
    listener** end = &chain;
    while (*end != nullptr)
      end = &(*end)->next;
    *end = added;
  }

  template <class Predicate>
  static listener* extract_if(listener*& chain, Predicate chosen) noexcept {
    listener* extracted = nullptr;
    for (listener** link = &chain; *link != nullptr;) {
      listener* each = *link;
      if (chosen(*each)) {
        *link = each->next;
        each->next = extracted;
        extracted = each;
      } else {
        link = &each->next;
      }
    }
    return extracted;
  }

  /// Call with the lock held.
  PHASETRACE_DETAIL_COLD void heavy_fence() noexcept {
    fence_.heavy([this] { publish_sole_listeners(); });
  }

  /// Whether any unsubscribed listener that matches `chosen` is still running. That includes a listener that
  /// another call unsubscribed first.
  template <class Predicate>
  bool any_departing_runs(Predicate chosen) noexcept {
    const holding guard{lock_};
    for (const listener* each = departing_; each != nullptr; each = each->next)
      if (chosen(*each) && threads_->is_in_use(each))
        return true;
    return false;
  }

  /// Rebuilds and publishes the list for each kind in `kinds`. Call with the lock held. A list that has been
  /// published is never replaced by null, which `deliver_in` relies on.
  ///
  /// Returns false if memory ran out. The old list then stays, which is safe, because delivery skips
  /// unsubscribed listeners.
  PHASETRACE_DETAIL_COLD bool publish_lists(std::uint32_t kinds) noexcept {
    bool is_whole = true;
    std::uint32_t listening = os::load(*listening_);
    for (std::size_t kind = 0; kind < listener_kind_count; ++kind) {
      const std::uint32_t bit = 1U << kind;
      listener_list* list = (kinds & bit) != 0 ? listener_list::create(subscribed_, kind) : nullptr;
      is_whole &= list != nullptr || (kinds & bit) == 0;
      if (list == nullptr)
        continue;
      listening = list->size != 0 ? listening | bit : listening & ~bit;
      if (listener_list* replaced = lists_[kind].exchange(list, std::memory_order_release)) {
        replaced->next_retired = retired_;
        retired_ = replaced;
      }
    }
    bool detects = false;
    for (const listener* each = subscribed_; each != nullptr; each = each->next)
      detects |= each->spec.detect_exceptions != 0;
    detects_exceptions_.store(detects, std::memory_order_relaxed);
    os::store(*listening_, listening);
    // Last, because it changes the version. A thread that sees the new version must see the new bits too, or
    // `count_in_general` would cache that nobody records a counter.
    publish_sole_listeners();
    return is_whole;
  }

  /// Whether the fast paths may call this listener. They test no prefix, detect no exceptions, and use only a
  /// compiler barrier, which needs `membarrier` on the other side.
  bool can_go_short(const listener& each) const noexcept {
    return each.spec.prefix.size == 0 && each.spec.detect_exceptions == 0 && fence_.is_light_free();
  }

  /// Recomputes what the fast paths read: each kind's only listener, and the listeners of the route. Call
  /// with the lock held. This is the write side of the seqlock that `plan_route` reads.
  PHASETRACE_DETAIL_COLD void publish_sole_listeners() noexcept {
    version_.fetch_add(1);
    for (std::size_t kind = 0; kind < listener_kind_count; ++kind) {
      const listener* found = nullptr;
      std::size_t count = 0;
      for (const listener* each = subscribed_; each != nullptr && count < 2; each = each->next)
        if (each->spec.deliver[kind] != nullptr && ++count == 1)
          found = each;
      sole_[kind].store(count == 1 && can_go_short(*found) ? found : nullptr, std::memory_order_release);
    }
    const listener *lender = nullptr, *other = nullptr;
    bool has_route = true;
    for (const listener* each = subscribed_; each != nullptr; each = each->next) {
      if ((each->kinds & phase_bits) == 0)
        continue;
      const listener*& place = each->spec.lend != nullptr && lender == nullptr ? lender : other;
      has_route &= std::exchange(place, each) == nullptr && can_go_short(*each);
      newest_in_route_.store(each->id, std::memory_order_release);
    }
    has_route_.store(has_route, std::memory_order_release);
    lender_.store(lender, std::memory_order_release);
    beside_lender_.store(other, std::memory_order_release);
    version_.fetch_add(1);
  }

  /// Frees the retired lists, and destroys the unsubscribed listeners, that no hazard pointer protects. It
  /// skips a listener that a thread other than `waiter` is waiting for.
  PHASETRACE_DETAIL_COLD void collect(const void* waiter) noexcept {
    listener* idle = nullptr;
    {
      const holding guard{lock_};
      if (retired_ == nullptr && departing_ == nullptr)
        return;
      heavy_fence();
      for (listener_list** link = &retired_; *link != nullptr;) {
        listener_list* list = *link;
        if (threads_->is_in_use(list)) {
          link = &list->next_retired;
        } else {
          *link = list->next_retired;
          list->destroy();
        }
      }
      idle = extract_if(departing_, [&](listener& each) {
        each.awaited_by = each.awaited_by != waiter ? each.awaited_by : nullptr;
        return each.awaited_by == nullptr && !threads_->is_in_use(&each);
      });
    }
    destroy_objects(idle);
  }

  void destroy_objects(listener* chain) noexcept {
    while (chain != nullptr) {
      listener* each = chain;
      chain = each->next;
      each->spec.destroy(each->spec.object);
      const holding guard{lock_};
      each->release();
    }
  }

  // Read by every delivery.
  /// The seqlock's sequence number. Unlike in most seqlocks, it is odd when stable and even during a change,
  /// so that a route's version of 0 never matches it.
  std::atomic<std::uint64_t> version_{1};
  std::atomic<listener_list*> lists_[listener_kind_count] = {};
  std::atomic<const listener*> sole_[listener_kind_count] = {};
  std::atomic<std::uint64_t> newest_{0};
  std::atomic<bool> detects_exceptions_{false};
  asymmetric_fence fence_;

  std::atomic<bool> has_route_{false};
  std::atomic<const listener*> lender_{nullptr}, beside_lender_{nullptr};
  std::atomic<std::uint64_t> newest_in_route_{0};

  const thread_list* threads_ = nullptr;
  tick_clock clock_;
  std::uint32_t* listening_ = nullptr;
  process_lock lock_;
  listener* subscribed_ = nullptr;
  /// Unsubscribed, and perhaps still running.
  listener* departing_ = nullptr;
  listener_list* retired_ = nullptr;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
