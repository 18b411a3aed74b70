// Installing this module's dispatcher as the process's bus, unless another module has already done so.
//
// Every module that subscribes compiles a copy of this code, but only the installed copy is used: all modules
// call it through the dispatch table. So its static and thread-local variables exist once per process.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/abi/services.hpp>
#include <phasetrace/platform/thread_variable.hpp>
#include <phasetrace/runtime/bus/counters.hpp>
#include <phasetrace/runtime/bus/dispatcher.hpp>
#include <phasetrace/runtime/bus/phase_mover.hpp>

#include <cstdint>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// No member has a destructor, so the bus keeps working during static destruction and until the process ends.
class PHASETRACE_DETAIL_PER_MODULE hosted_bus {
public:
  /// The process's dispatcher. Null if none could be set up, which is reported once.
  PHASETRACE_DETAIL_COLD static const dispatch_table* install() noexcept {
    pin_this_module();
    const dispatch_table* installed = dispatcher_if_any();
    if (installed == nullptr) {
      static const bool started = start();
      if (!started)
        return nullptr;
      installed = os::claim(state_so_far().bus, &table);
    }
    // Every caller stores these pointers, and not only the thread that installed the bus, because any caller
    // may be the first to subscribe. Subscribing sets `listening` with a release store, so a thread that sees
    // a bit there also sees the pointers.
    os::store(state_so_far().begin_bare, installed->begin_bare);
    os::store(state_so_far().end, installed->end);
    os::store(state_so_far().count, installed->count);
    return installed;
  }

private:
  static bool start() noexcept {
    shared_state* state = linked_state();
    if (state != nullptr && slot.create(leave) && bus.start(*state) &&
        os::around_fork(before_fork, after_fork, after_fork))
      return true;
    warn({"out of memory; listeners will hear nothing"});
    return false;
  }

  // The host's own fork handlers may run between these two functions, and may record. Clearing `current()`
  // meanwhile sends the thread through `join`, which detects that it is in the child before anything is
  // written to the parent's recording.
  static void before_fork() noexcept {
    bus.listeners.lock_for_fork();
    forking() = {os::process_id(), std::exchange(current(), nullptr)};
  }

  PHASETRACE_DETAIL_COLD static void after_fork() noexcept {
    if (forking().process == 0)
      return;
    current() = forking().thread;
    if (std::exchange(forking(), {}).process != os::process_id())
      bus.threads.after_fork(current());
    bus.listeners.unlock_after_fork();
  }

  /// The host's fork handlers may also subscribe or unsubscribe, which needs the lock that `before_fork`
  /// holds. This guard releases that lock for its scope, and takes it again afterwards if it is in the
  /// parent.
  class outside_fork {
  public:
    outside_fork() noexcept { after_fork(); }
    ~outside_fork() {
      if (was_in_parent_)
        before_fork();
    }
    outside_fork(const outside_fork&) = delete;
    outside_fork& operator=(const outside_fork&) = delete;

  private:
    const bool was_in_parent_ = forking().process == os::process_id();
  };

  PHASETRACE_DETAIL_COLD static thread_state* join() noexcept {
    if (forking().process == os::process_id())
      return forking().thread != nullptr ? forking().thread : forking().thread = take_state();
    const os::signals_held whole_step;
    after_fork();
    return current() != nullptr ? current() : current() = take_state();
  }

  PHASETRACE_DETAIL_COLD static thread_state* take_state() noexcept {
    thread_state* taken = bus.threads.take();
    if (taken != nullptr && slot.set(taken))
      return taken;
    if (taken != nullptr)
      thread_list::give_back(*taken);
    bus.drop(nullptr, drop_reason::no_memory);
    return nullptr;
  }

  /// Runs at thread exit, after the thread's `thread_local` destructors. If the thread records again after
  /// this, `join` gives it a state again.
  PHASETRACE_DETAIL_COLD static void leave(void* /*state*/) noexcept {
    const os::signals_held whole_step;
    // The system has already cleared the thread-local slot. Restore it, because listeners may ask for the
    // current phase or thread.
    slot.set(current());
    const std::uintptr_t here = PHASETRACE_DETAIL_CALLER_STACK();
    bus.write_off_entries(*current(), {count_entries(*current(), here).open, 0}, here);
    {
      const entered_scope entered{current()->slots[0], here};
      mover.read_mail(*current());
      bus.close_all(*current());
      current()->phases.request() = 0;
    }
    slot.set(nullptr);
    thread_list::give_back(*current());
    current() = nullptr;
  }

  struct opening {
    /// Null if the call must be dropped.
    thread_state* thread;
    delivery_slot* slot;
  };

  PHASETRACE_DETAIL_COLD static opening open_in_general(std::uintptr_t here) noexcept {
    thread_state* thread = current() != nullptr ? current() : join();
    delivery_slot* free_slot = thread != nullptr ? bus.find_level(*thread, here) : nullptr;
    return {free_slot != nullptr ? thread : nullptr, free_slot};
  }

  /// Returns `work(thread)`, with the thread marked as inside the bus meanwhile: see entry.hpp. Returns zero
  /// if the call is dropped.
  template <class Work>
  PHASETRACE_DETAIL_OUT_OF_LINE static auto inside(std::uintptr_t here, Work work) noexcept {
    opening open{current(), nullptr};
    if (is_outside(open.thread))
      open.slot = open.thread->slots;
    else if ((open = open_in_general(here)).thread == nullptr)
      return decltype(work(*open.thread))();
    const entered_scope entered{*open.slot, here};
    return work(*open.thread);
  }

  /// Whether the thread has a state and is not inside the bus already. The hot entry points handle this
  /// common case inline, and leave the other cases to `inside`.
  PHASETRACE_DETAIL_HOT static bool is_outside(const thread_state* thread) noexcept {
    return !PHASETRACE_DETAIL_UNLIKELY(thread == nullptr || thread->slots[0].entered_at != 0);
  }

  static void publish(std::uint32_t kind, raw_message* message) noexcept {
    thread_state* outermost = current();
    if (!is_outside(outermost))
      return inside(PHASETRACE_DETAIL_CALLER_STACK(), [=](thread_state& thread) {
        bus.publish_in_general(thread, static_cast<listener_kind>(kind), *message);
      });
    const entered_scope entered{outermost->slots[0], PHASETRACE_DETAIL_CALLER_STACK()};
    bus.publish(*outermost, static_cast<listener_kind>(kind), *message);
  }

  /// A signal handler cannot register a thread-exit callback, so a thread that has no state borrows a state
  /// for this one call.
  static void publish_from_signal(std::uint32_t kind, raw_message* message) noexcept {
    auto* own = static_cast<thread_state*>(slot.get());
    thread_state* thread = own != nullptr ? own : bus.threads.take();
    if (thread == nullptr)
      return;
    message->thread = &thread->info;
    bus.listeners.deliver_in(thread->signal_slot, static_cast<listener_kind>(kind), *message, UINT64_MAX,
                             false);
    if (own == nullptr)
      thread_list::give_back(*thread);
  }

  static void drop(std::uint32_t reason) noexcept {
    if (reason < drop_reason_count)
      inside(PHASETRACE_DETAIL_CALLER_STACK(),
             [=](thread_state& thread) { bus.drop(&thread, static_cast<drop_reason>(reason)); });
  }

  template <class Name>
  PHASETRACE_DETAIL_OUT_OF_LINE static phase_token look_up_and_begin(std::uintptr_t here, Name name,
                                                                     const raw_subject* about) noexcept {
    return inside(here, [=](thread_state& thread) {
      mover.read_mail(thread);
      return bus.begin_in_general(thread, bus.name_for(thread, name), about);
    });
  }

  // The hot entry points only choose a path and tail-call it, so each path saves only the registers it needs.

  static phase_token begin_bare(phase_site* site) noexcept {
    return begin_at(PHASETRACE_DETAIL_CALLER_STACK(), site, nullptr);
  }
  static phase_token begin_at_site(phase_site* site, const raw_subject* about) noexcept {
    return begin_at(PHASETRACE_DETAIL_CALLER_STACK(), site, about);
  }

  PHASETRACE_DETAIL_HOT static phase_token begin_at(std::uintptr_t here, phase_site* site,
                                                    const raw_subject* about) noexcept {
    thread_state* outermost = current();
    const interned_name* known = dispatcher::known_name(site);
    if (!is_outside(outermost) || PHASETRACE_DETAIL_UNLIKELY(known == nullptr))
      return look_up_and_begin(here, site, about);
    return begin(*outermost, *known, about, here);
  }

  static phase_token begin_named(raw_text name, const raw_subject* about) noexcept {
    thread_state* outermost = current();
    const interned_name* known = is_outside(outermost) ? bus.known_name(*outermost, from_raw(name)) : nullptr;
    if (PHASETRACE_DETAIL_UNLIKELY(known == nullptr))
      return look_up_and_begin(PHASETRACE_DETAIL_CALLER_STACK(), from_raw(name), about);
    return begin(*outermost, *known, about, PHASETRACE_DETAIL_CALLER_STACK());
  }

  PHASETRACE_DETAIL_HOT static phase_token begin(thread_state& thread, const interned_name& name,
                                                 const raw_subject* about, std::uintptr_t here) noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(about != nullptr || thread.route.plain_version == 0))
      return begin_routed(thread, name, about, here);
    return begin_plain(thread, name, here);
  }

  PHASETRACE_DETAIL_FLAT static phase_token begin_plain(thread_state& thread, const interned_name& name,
                                                        std::uintptr_t here) noexcept {
    {
      const entered_scope entered{thread.slots[0], here};
      if (const phase_token token = bus.try_begin<true>(thread, name, nullptr))
        return token;
    }
    return begin_routed(thread, name, nullptr, here);
  }

  PHASETRACE_DETAIL_FLAT static phase_token begin_routed(thread_state& thread, const interned_name& name,
                                                         const raw_subject* about,
                                                         std::uintptr_t here) noexcept {
    const entered_scope entered{thread.slots[0], here};
    if (PHASETRACE_DETAIL_UNLIKELY(thread.route.version != bus.listeners.version()))
      catch_up(thread);
    const phase_token token = bus.try_begin<false>(thread, name, about);
    return PHASETRACE_DETAIL_UNLIKELY(token == 0) ? bus.begin_in_general(thread, name, about) : token;
  }

  PHASETRACE_DETAIL_COLD static void catch_up(thread_state& thread) noexcept {
    bus.listeners.plan_route(thread);
    mover.read_mail(thread);
  }

  static void end(phase_token token) noexcept {
    thread_state* outermost = current();
    if (!is_outside(outermost))
      return inside(PHASETRACE_DETAIL_CALLER_STACK(),
                    [=](thread_state& thread) { mover.end(thread, token); });
    if (PHASETRACE_DETAIL_UNLIKELY(outermost->route.plain_version == 0))
      return end_routed(token, *outermost, PHASETRACE_DETAIL_CALLER_STACK());
    end_plain(token, *outermost, PHASETRACE_DETAIL_CALLER_STACK());
  }

  PHASETRACE_DETAIL_FLAT static void end_plain(phase_token token, thread_state& thread,
                                               std::uintptr_t here) noexcept {
    {
      const entered_scope entered{thread.slots[0], here};
      if (bus.try_end<true>(thread, token))
        return;
    }
    end_routed(token, thread, here);
  }

  PHASETRACE_DETAIL_FLAT static void end_routed(phase_token token, thread_state& thread,
                                                std::uintptr_t here) noexcept {
    const entered_scope entered{thread.slots[0], here};
    if (PHASETRACE_DETAIL_UNLIKELY(!bus.try_end<false>(thread, token)))
      mover.end(thread, token);
  }

  static void annotate(phase_token token, const raw_attribute* added) noexcept {
    inside(PHASETRACE_DETAIL_CALLER_STACK(),
           [=](thread_state& thread) { annotate_phase(bus, thread, token, *added); });
  }

  static void count(raw_text literal, std::int64_t amount) noexcept {
    if (thread_state* outermost = current(); is_outside(outermost)) {
      const entered_scope entered{outermost->slots[0], PHASETRACE_DETAIL_CALLER_STACK()};
      if (try_count(bus, *outermost, literal, amount))
        return;
    }
    count_from(literal, amount, PHASETRACE_DETAIL_CALLER_STACK());
  }

  PHASETRACE_DETAIL_OUT_OF_LINE static void count_from(raw_text literal, std::int64_t amount,
                                                       std::uintptr_t here) noexcept {
    inside(here, [=](thread_state& thread) { count_in_general(bus, thread, literal, amount); });
  }

  static void count_named(raw_text name, std::int64_t amount) noexcept {
    count_from(name, amount, PHASETRACE_DETAIL_CALLER_STACK());
    // Counters are cached by the address of their name. This name is not a literal, so another name may later
    // have the same address. Invalidate the cache.
    if (current() != nullptr)
      ++current()->moves;
  }

  static void refile(phase_token token, const raw_subject* about) noexcept {
    inside(PHASETRACE_DETAIL_CALLER_STACK(),
           [=](thread_state& thread) { mover.refile(thread, token, *about); });
  }

  static phase_token enter_task(phasetrace_abi_task** handle) noexcept {
    return inside(PHASETRACE_DETAIL_CALLER_STACK(), [=](thread_state& thread) {
      auto* task = reinterpret_cast<task_state*>(*handle);
      const phase_token token = mover.enter(thread, task);
      if (*handle == nullptr)
        *handle = reinterpret_cast<phasetrace_abi_task*>(task);
      return token;
    });
  }

  static void leave_task(phasetrace_abi_task* handle, phase_token token) noexcept {
    inside(PHASETRACE_DETAIL_CALLER_STACK(),
           [=](thread_state& thread) { mover.leave(thread, *reinterpret_cast<task_state*>(handle), token); });
  }

  static phase_token begin_span(raw_text name, const raw_subject* about) noexcept {
    return inside(PHASETRACE_DETAIL_CALLER_STACK(),
                  [=](thread_state& thread) { return mover.begin_span(thread, from_raw(name), *about); });
  }

  static void end_span(phase_token token) noexcept {
    inside(PHASETRACE_DETAIL_CALLER_STACK(), [=](thread_state& thread) { mover.end_span(thread, token); });
  }

  static const raw_phase* current_phase() noexcept {
    const auto* thread = static_cast<const thread_state*>(slot.get());
    return thread != nullptr ? thread->phases.innermost() : nullptr;
  }

  static const raw_thread* current_thread() noexcept {
    const auto* thread = static_cast<const thread_state*>(slot.get());
    return thread != nullptr ? &thread->info : nullptr;
  }

  static phasetrace_abi_context* capture() noexcept {
    return reinterpret_cast<phasetrace_abi_context*>(
        inside(PHASETRACE_DETAIL_CALLER_STACK(), dispatcher::capture));
  }
  static void retain_context(phasetrace_abi_context* handle) noexcept { retain(context_node::from(handle)); }
  static void release_context(phasetrace_abi_context* handle) noexcept {
    release(context_node::from(handle));
  }

  static phase_token adopt(phasetrace_abi_context* handle) noexcept {
    return inside(PHASETRACE_DETAIL_CALLER_STACK(),
                  [=](thread_state& thread) { return bus.adopt(thread, *context_node::from(handle)); });
  }

  static std::uint64_t subscribe(const raw_listener* spec) noexcept {
    const outside_fork paused;
    return bus.listeners.add(*spec);
  }

  /// Removes the listener with this `id`, or every callback if `id` is 0.
  PHASETRACE_DETAIL_COLD static void remove(std::uint64_t id, std::int64_t patience_ns,
                                            std::uintptr_t here) noexcept {
    const outside_fork paused;
    if (current() != nullptr)
      bus.write_off_entries(*current(), count_entries(*current(), here), here);
    // Do not wait from inside a callback: two threads that each waited for the other's listener would
    // deadlock.
    bus.listeners.remove(id, current() == nullptr || current()->slots[0].entered_at == 0 ? patience_ns : 0);
  }

  static void unsubscribe(std::uint64_t id, std::int64_t patience_ns) noexcept {
    if (id != 0)
      remove(id, patience_ns, PHASETRACE_DETAIL_CALLER_STACK());
  }
  static void clear_callbacks() noexcept { remove(0, INT64_MAX, PHASETRACE_DETAIL_CALLER_STACK()); }

  static void list_listeners(void (*visit)(void*, std::uint64_t, const raw_listener*), void* data) noexcept {
    const outside_fork paused;
    bus.listeners.for_each([&](const listener& each) { visit(data, each.id, &each.spec); });
  }

  static int is_callee_subscribed() noexcept {
    const auto& thread = *static_cast<const thread_state*>(slot.get());
    const std::size_t level = thread.nesting();
    // Relaxed loads are enough. Only this thread writes its slot. A stale true from `subscribed` is safe,
    // because the hazard pointer in `calling` keeps the listener alive until this call returns.
    const listener* callee =
        level != 0 ? thread.slots[level - 1].calling.load(std::memory_order_relaxed) : nullptr;
    return callee != nullptr && callee->subscribed.load(std::memory_order_relaxed) ? 1 : 0;
  }

  static void recall_cursors() noexcept { bus.listeners.recall_cursors(); }

  static std::uint64_t drop_count(std::uint32_t reason) noexcept {
    return reason < drop_reason_count ? bus.drop_count(static_cast<drop_reason>(reason)) : 0;
  }

  static std::int64_t ns_between(std::uint64_t start, std::uint64_t end) noexcept {
    return bus.clock().ns_between(start, end);
  }

  static std::uint64_t* request_of_thread() noexcept {
    thread_state* thread = current() != nullptr ? current() : join();
    return thread != nullptr ? &thread->phases.request() : nullptr;
  }

  struct fork_in_progress {
    std::uint32_t process;
    thread_state* thread;
  };

  PHASETRACE_DETAIL_THREAD_VARIABLE(fork) static inline fork_in_progress own_fork{};
  PHASETRACE_DETAIL_THREAD_VARIABLE(state) static inline thread_state* own_state = nullptr;
  PHASETRACE_DETAIL_HOT static fork_in_progress& forking() noexcept { return os::of_this_thread(own_fork); }
  /// The calling thread's state. `slot` holds the same pointer, but is slower to read.
  PHASETRACE_DETAIL_HOT static thread_state*& current() noexcept { return os::of_this_thread(own_state); }

  static inline dispatcher bus;
  static inline phase_mover mover{bus};
  static inline os::thread_slot slot;

  static const dispatch_table table;
};

inline const dispatch_table hosted_bus::table{sizeof(dispatch_table),
                                              publish,
                                              publish_from_signal,
                                              drop,
                                              begin_bare,
                                              begin_at_site,
                                              begin_named,
                                              end,
                                              annotate,
                                              count,
                                              count_named,
                                              refile,
                                              current_phase,
                                              current_thread,
                                              capture,
                                              retain_context,
                                              release_context,
                                              adopt,
                                              enter_task,
                                              leave_task,
                                              begin_span,
                                              end_span,
                                              subscribe,
                                              unsubscribe,
                                              clear_callbacks,
                                              list_listeners,
                                              is_callee_subscribed,
                                              recall_cursors,
                                              drop_count,
                                              os::wall_ns,
                                              ns_between,
                                              request_of_thread,
                                              &bus.clock_state};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
