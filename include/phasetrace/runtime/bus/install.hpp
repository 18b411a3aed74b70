// Making this module's dispatcher the process's, if there is none yet.
//
// Every module that subscribes holds a copy of what is here, but only one copy is ever used: all modules
// reach it through the dispatch table. So its static and thread-local variables are one per process.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/platform/linux/modules.hpp>
#include <phasetrace/runtime/bus/dispatcher.hpp>

#include <cstdint>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Nothing here has a destructor, so it all works until the process is gone.
class PHASETRACE_DETAIL_PER_MODULE hosted_bus {
public:
  /// The process's dispatcher. Null if none could be set up, which is reported once.
  static const dispatch_table* install() noexcept {
    os::pin_this_module();
    const dispatch_table* installed = dispatcher_if_any();
    if (installed == nullptr) {
      static const bool started = start();
      if (!started)
        return nullptr;
      installed = linked_state()->dispatch.claim(&table);
    }
    // By every caller, since any of them may be the first to subscribe.
    linked_state()->begin_bare.store(installed->begin_bare);
    linked_state()->end.store(installed->end);
    return installed;
  }

private:
  static bool start() noexcept {
    shared_state* state = linked_state();
    if (state == nullptr || !slot.create(leave) || !bus.start(*state)) {
      os::warn({"out of memory; listeners will hear nothing"});
      return false;
    }
    os::around_fork(before_fork, after_fork, after_fork);
    return true;
  }

  // The host's own fork handlers may run between these two, and may record. So the thread is sent the slow
  // way meanwhile, where a child is noticed before it can write to its parent's recording.

  static void before_fork() noexcept {
    bus.listeners.lock().lock();
    forking = {os::process_id(), std::exchange(current, nullptr)};
  }

  static void after_fork() noexcept {
    if (forking.process == 0)
      return;
    current = forking.thread;
    if (std::exchange(forking, {}).process != os::process_id())
      bus.threads.after_fork(current);
    bus.listeners.lock().unlock();
  }

  static thread_state* this_thread() noexcept {
    thread_state* thread = current;
    return PHASETRACE_DETAIL_UNLIKELY(thread == nullptr) ? join() : thread;
  }

  PHASETRACE_DETAIL_COLD static thread_state* join() noexcept {
    if (forking.process == os::process_id())
      return forking.thread != nullptr ? forking.thread : forking.thread = take_state();
    after_fork();
    return current != nullptr ? current : current = take_state();
  }

  static thread_state* take_state() noexcept {
    thread_state* taken = bus.threads.take(bus.clock);
    if (taken != nullptr)
      slot.set(taken);
    else
      bus.drop(nullptr, drop_reason::no_memory);
    return taken;
  }

  /// Runs after the thread's `thread_local` destructors. If anything records later still, it joins again.
  static void leave(void* /*state*/) noexcept {
    bus.close_all(*current);
    thread_list::give_back(*current);
    current = nullptr;
  }

  /// Two threads that each waited, from inside a callback, for the other's listener would wait for ever.
  static bool may_wait() noexcept { return current == nullptr || !current->is_in_callback(); }

  // The hot entries leave everything rare to a call at their end, so that they need not save registers.

  static void publish(listener_kind kind, event& message) noexcept {
    if (thread_state* thread = this_thread())
      bus.publish(*thread, kind, message);
  }

  /// A thread that has no state cannot be given one here, so it borrows one for the call.
  static void publish_from_signal(listener_kind kind, event& message) noexcept {
    auto* own = static_cast<thread_state*>(slot.get());
    thread_state* thread = own != nullptr ? own : bus.threads.take(bus.clock);
    if (thread == nullptr)
      return;
    message.thread = &thread->info;
    bus.listeners.deliver_in(thread->signal_slot, kind, message, UINT64_MAX);
    if (own == nullptr)
      thread_list::give_back(*thread);
  }

  static void drop(drop_reason reason) noexcept { bus.drop(this_thread(), reason); }

  template <class Name>
  PHASETRACE_DETAIL_OUT_OF_LINE static phase_token look_up_and_begin(Name name,
                                                                     const subject_view* about) noexcept {
    thread_state* thread = this_thread();
    return thread != nullptr ? bus.begin(*thread, bus.name_for(*thread, name), about) : 0;
  }

  template <class Name>
  PHASETRACE_DETAIL_HOT static phase_token begin(Name name, const subject_view* about) noexcept {
    thread_state* thread = current;
    if (PHASETRACE_DETAIL_UNLIKELY(thread == nullptr))
      return look_up_and_begin<Name>(name, about);
    const interned_name* known = bus.known_name(name);
    if (PHASETRACE_DETAIL_UNLIKELY(known == nullptr))
      return look_up_and_begin<Name>(name, about);
    return bus.begin(*thread, *known, about);
  }

  static phase_token begin_bare(phase_site& site) noexcept { return begin<phase_site&>(site, nullptr); }
  PHASETRACE_DETAIL_FLAT static phase_token begin_at_site(phase_site& site,
                                                          const subject_view* about) noexcept {
    return begin<phase_site&>(site, about);
  }
  PHASETRACE_DETAIL_FLAT static phase_token begin_named(std::string_view name,
                                                        const subject_view* about) noexcept {
    return begin(name, about);
  }

  static void end(phase_token token) noexcept {
    thread_state* thread = current;
    if (PHASETRACE_DETAIL_UNLIKELY(thread == nullptr))
      return join_and_end(token);
    bus.end(*thread, token);
  }

  PHASETRACE_DETAIL_COLD static void join_and_end(phase_token token) noexcept {
    if (thread_state* thread = join())
      bus.end(*thread, token);
  }

  static void annotate(phase_token token, const attribute& added) noexcept {
    if (current != nullptr)
      bus.annotate(*current, token, added);
  }

  static const open_phase* current_phase() noexcept {
    const auto* thread = static_cast<const thread_state*>(slot.get());
    return thread != nullptr ? thread->phases.innermost() : nullptr;
  }

  static context_node* capture() noexcept { return current != nullptr ? current->phases.capture() : nullptr; }

  static phase_token adopt(context_node* adopted) noexcept {
    thread_state* thread = this_thread();
    return thread != nullptr ? bus.adopt(*thread, *adopted) : 0;
  }

  static std::uint64_t subscribe(const listener_spec& spec) noexcept { return bus.listeners.add(spec); }

  static void unsubscribe(std::uint64_t id) noexcept {
    bus.listeners.remove_if([id](const listener& each) { return each.id == id; }, may_wait());
  }

  static void clear_callbacks() noexcept {
    bus.listeners.remove_if([](const listener& each) { return each.spec.is_callback; }, may_wait());
  }

  static void list_listeners(void (*visit)(void*, std::uint64_t, const listener_spec&), void* data) noexcept {
    bus.listeners.for_each([&](const listener& each) { visit(data, each.id, each.spec); });
  }

  static std::uint64_t drop_count(drop_reason reason) noexcept { return bus.drop_count(reason); }
  static tick_clock& clock() noexcept { return bus.clock; }

  /// Whether the listener that this thread is calling has not been unsubscribed meanwhile.
  static bool is_callee_subscribed() noexcept {
    const thread_state& thread = *this_thread();
    return thread.slots[thread.nesting() - 1]
        .calling.load(std::memory_order_relaxed)
        ->subscribed.load(std::memory_order_relaxed);
  }

  struct fork_in_progress {
    std::uint32_t process;
    thread_state* thread;
  };

  static inline thread_local fork_in_progress forking{};
  static inline dispatcher bus;
  static inline os::thread_slot slot;
  /// The same as `slot` holds, but quicker to read.
  static inline thread_local thread_state* current = nullptr;

  static const dispatch_table table;
};

inline const dispatch_table hosted_bus::table{
    publish,
    publish_from_signal,
    drop,
    begin_bare,
    begin_at_site,
    begin_named,
    end,
    annotate,
    current_phase,
    capture,
    retain,
    release,
    adopt,
    subscribe,
    unsubscribe,
    clear_callbacks,
    list_listeners,
    is_callee_subscribed,
    drop_count,
    os::wall_ns,
    clock,
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
