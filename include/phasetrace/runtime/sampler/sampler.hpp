// The process's one sampler. It *arms* a thread by starting a trigger that sends the thread signals, and its
// signal handler publishes the thread's stack on the bus.
//
// A thread stays armed between captures, and the handler decides whether a signal becomes a sample. If the
// trigger were restarted for each capture, it would never fire in a capture that is shorter than its period.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/abi/services.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/runtime/sampler/open_captures.hpp>
#include <phasetrace/runtime/sampler/sampled_threads.hpp>
#include <phasetrace/runtime/sampler/sampling_plan.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/lock.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Never destroyed. Any thread may use it. It lives in the module that has the profiler.
class PHASETRACE_DETAIL_PER_MODULE sampler {
public:
  open_captures captures;
  /// The id of the process in which the scout thread is running, or 0. It is a process id and not a flag, so
  /// that a forked child knows that it has no scout.
  std::atomic<std::uint32_t> scout_process{0};

  /// Null when there is no memory. One thread at a time.
  static sampler* of_process() noexcept {
    return installed != nullptr ? installed : installed = create_in_pages<sampler>();
  }

  /// The current plan, or null while the sampler is off. This acquire load pairs with the release store in
  /// `follow`, so a signal handler sees a complete plan. Plans are never freed, so a stale pointer costs only
  /// one sample under the old settings.
  const sampling_plan* plan() const noexcept { return plan_.load(std::memory_order_acquire); }

  /// Switches to the plan `next`, which must never be freed. Stops the triggers of any earlier plan.
  void follow(sampling_plan& next) noexcept {
    const holding guard{lock_};
    if (latest_plan_ == nullptr) {
      os::install_sample_handler({find_stack, take_sample});
      os::around_fork(nullptr, nullptr, after_fork);
      has_exit_slot_ = exit_slot_.create(at_thread_exit);
    }
    threads_.disarm_if(os::process_id(), [](const sampled_thread&) { return true; });
    next.previous = std::exchange(latest_plan_, &next);
    plan_.store(&next, std::memory_order_release);
  }

  /// Stops sampling, unless the sampler has already switched to another plan.
  void abandon(const sampling_plan& ended) noexcept {
    const holding guard{lock_};
    if (plan() != &ended)
      return;
    plan_.store(nullptr, std::memory_order_release);
    threads_.disarm_if(os::process_id(), [](const sampled_thread&) { return true; });
  }

  bool can_walk_program() const noexcept { return threads_.permanent().program_has_unwind_index(); }

  /// Call it on `thread`, after the thread's capture was added. If the thread is already armed, it costs two
  /// system calls.
  bool arm_this_thread(const raw_thread& thread, raw_problem& why) noexcept {
    open_captures::entry* entry = captures.entry_of(thread);
    if (entry == nullptr)
      return fail(why, {"out of memory"});
    sampled_thread*& own = entry->armed;
    const bool is_armed = own != nullptr && own->serial.load(std::memory_order_relaxed) == thread.serial &&
                          own->trigger.is_running();
    if (!os::this_thread_takes_samples()) {
      if (is_armed) {
        own->trigger.stop();
        os::discard_pending_sample();
      }
      return fail(why, {"its thread blocks SIGURG, which the sampler needs"});
    }
    if (is_armed)
      return has_room(*own, why);
    const os::address_range stack = os::stack_of_this_thread();
    const holding guard{lock_};
    if ((own = threads_.find_or_add(os::process_id(), thread.id)) == nullptr)
      return fail(why, {"out of memory"});
    if (own->serial.exchange(thread.serial, std::memory_order_relaxed) != thread.serial) {
      own->trigger.stop();
      own->stack = stack;
      own->index = thread.index;
      if (has_exit_slot_)
        exit_slot_.set(own);
    }
    return has_room(*own, why) && arm(*own, why);
  }

  /// Arms a thread that adopts a context from a captured phase, so that its work is sampled too.
  void on_adoption(const phasetrace_abi_adoption& sent) noexcept {
    const os::undisturbed host;
    problem why;
    if (captures.cover(sent.phase, os::process_id(), os::steady_ns()) &&
        !arm_this_thread(*sent.head.thread, why) &&
        !has_warned_of_adoption_.exchange(true, std::memory_order_relaxed))
      warn({"work that was adopted from \"", from_raw(sent.head.name), "\" is not sampled: ", why.view()});
  }

  /// Arms another thread of this process, which may never use the bus.
  void arm_other_thread(std::uint32_t id) noexcept {
    const sampled_thread* known = threads_.find(os::process_id(), id);
    if ((known != nullptr && known->trigger.is_running()) || !os::other_thread_takes_samples(id))
      return;
    const holding guard{lock_};
    problem ignored;
    if (sampled_thread* found = threads_.find_or_add(os::process_id(), id))
      arm(*found, ignored);
  }

  void disarm_other_threads() noexcept {
    const holding guard{lock_};
    threads_.disarm_if(os::process_id(), [](const sampled_thread& each) {
      return each.serial.load(std::memory_order_relaxed) == 0;
    });
  }

private:
  /// After this many signals in a row with no capture open on any thread, a thread is disarmed, so that it
  /// stops paying for signals.
  static constexpr std::uint32_t most_idle_signals = 250;

  /// While a thread's `debt_ns` is above this, its samples have no stacks. Otherwise, walking deep stacks at
  /// a high rate could leave the thread no time for its own work.
  static constexpr std::int64_t most_debt_ns = 20'000'000;

  static bool has_room(sampled_thread& own, raw_problem& why) noexcept {
    if (own.room.enter_service())
      return true;
    own.trigger.stop();
    return fail(
        why,
        {"its thread has an alternate signal stack that is too small for a signal, or that no handler uses"});
  }

  /// Call with the lock held.
  bool arm(sampled_thread& thread, raw_problem& why) noexcept {
    if (thread.trigger.is_running() || plan() == nullptr)
      return true;
    if (!os::sample_handler_is_in_place())
      return fail(why, {"the program has replaced the sampler's handler for SIGURG"});
    thread.last_cpu_ns.store(0, std::memory_order_relaxed);
    const int error = plan()->start(thread.trigger, thread.thread());
    return error == 0 || fail(why, {"cannot start a CPU timer: ", os::describe_error(error)});
  }

  static void after_fork() noexcept {
    const os::undisturbed host;
    installed->threads_.disown_all_but(os::process_id());
  }

  static void at_thread_exit(void* own) noexcept {
    const os::undisturbed host;
    auto& thread = *static_cast<sampled_thread*>(own);
    if (thread.owner.load() == sampled_thread::owner_for(os::process_id(), os::thread_id()))
      thread.trigger.stop();
  }

  static sampled_thread* this_thread() noexcept {
    return installed->threads_.find(os::process_id(), os::thread_id());
  }

  static os::sample_stack* find_stack() noexcept {
    sampled_thread* own = this_thread();
    return own != nullptr ? &own->room : nullptr;
  }

  static void take_sample(const os::interruption& signal) noexcept {
    const sampling_plan* current = installed->plan();
    if (sampled_thread* own = current != nullptr ? this_thread() : nullptr)
      installed->consider(*current, *own, signal);
  }

  void consider(const sampling_plan& current, sampled_thread& own, const os::interruption& signal) noexcept {
    const dispatch_table& bus = *dispatcher_if_linked();
    raw_sample sample = weigh(current, own, signal);
    vary_period(current, own);
    sample.phase = bus.current_phase();
    const std::int64_t start_ns = os::steady_ns();
    own.debt_ns = larger<std::int64_t>(own.debt_ns - sample.thread_cpu_ns, 0);
    if (!is_wanted(current, own, sample.phase, start_ns))
      return;
    if (own.debt_ns > most_debt_ns)
      return bus.publish_from_signal(to_raw(listener_kind::sample), &sample.head);
    const stack_walker::outcome walked = own.walker.walk(signal.at, own.stack, own.frames, current.max_stack);
    sample.frames = own.frames;
    sample.frame_count = walked.frame_count;
    sample.reaches_root = walked.reaches_root;
    bus.publish_from_signal(to_raw(listener_kind::sample), &sample.head);
    // The steady clock is cheaper to read, but also counts time for which the thread was descheduled. So use
    // it only to detect a slow walk, and then charge the debt by the CPU clock.
    if (os::steady_ns() - start_ns > static_cast<std::int64_t>(current.period_ns / 4) ||
        current.counts_cycles())
      own.debt_ns += 2 * (os::thread_cpu_ns() - own.last_cpu_ns.load(std::memory_order_relaxed));
  }

  void vary_period(const sampling_plan& current, sampled_thread& own) noexcept {
    const std::uint64_t period = own.periods.next(
        current.period(), own.last_cpu_ns.load(std::memory_order_relaxed), !current.counts_cycles());
    if (period == 0 || own.trigger.set_period(period) || !try_lock(lock_.holder))
      return;
    // The host has closed the perf event's descriptor, so the event would keep its last period for good.
    // Start a new trigger.
    own.trigger.stop();
    if (plan() == &current)
      current.start(own.trigger, own.thread());
    unlock(lock_.holder);
  }

  /// Whether this signal should become a sample. Also disarms a thread that has been idle for too long.
  bool is_wanted(const sampling_plan& current, sampled_thread& own, const raw_phase* phase,
                 std::int64_t now_ns) const noexcept {
    const bool is_covered = captures.cover(phase, own.process(), now_ns) ||
                            (own.serial.load(std::memory_order_relaxed) != 0 &&
                             captures.has_borrowed_work(own.index, phase, own.process(), now_ns));
    const bool is_any_open = is_covered || captures.any(own.process(), now_ns);
    own.idle_signals = is_any_open ? 0 : own.idle_signals + 1;
    if (own.idle_signals == most_idle_signals) {
      own.idle_signals = 0;
      own.trigger.stop();
    }
    return current.all_threads ? is_any_open : is_covered;
  }

  static raw_sample weigh(const sampling_plan& current, sampled_thread& own,
                          const os::interruption& signal) noexcept {
    raw_sample sample{};
    sample.head.size = sizeof sample;
    sample.source = signal.is_from_timer ? &current.timer_source : &current.event_source;
    sample.weight = signal.periods;
    sample.cpu_ns = static_cast<std::int64_t>(sample.weight * current.period_ns);
    const std::int64_t cpu_ns = os::thread_cpu_ns();
    const std::int64_t last_ns = own.last_cpu_ns.exchange(cpu_ns, std::memory_order_relaxed);
    sample.thread_cpu_ns = last_ns != 0 ? cpu_ns - last_ns : sample.cpu_ns;
    if (sample.source->requested_hz == 0)
      sample.cpu_ns = sample.thread_cpu_ns;
    return sample;
  }

  static inline sampler* installed = nullptr;

  /// Guards arming and disarming. The signal handler only ever calls `try_lock` on it.
  process_lock lock_;
  /// Relaxed: the exchange only chooses which thread prints the warning.
  std::atomic<bool> has_warned_of_adoption_{false};
  os::thread_slot exit_slot_;
  bool has_exit_slot_ = false;
  std::atomic<const sampling_plan*> plan_{nullptr};
  const sampling_plan* latest_plan_ = nullptr;
  sampled_threads threads_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
