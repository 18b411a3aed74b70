// The process's one sampler: it arms threads, and its signal handler puts their stacks on the bus.
//
// A thread stays armed between captures, and the handler decides whether a signal is a sample. A trigger that
// was restarted for each capture would never fire in one that is shorter than its period.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/platform/linux/modules.hpp>
#include <phasetrace/platform/posix/clock.hpp>
#include <phasetrace/runtime/sampler/open_captures.hpp>
#include <phasetrace/runtime/sampler/sampled_threads.hpp>
#include <phasetrace/runtime/sampler/sampling_plan.hpp>
#include <phasetrace/support/result.hpp>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Never destroyed. Any thread may use it. Modules share it, as they do the structures of bus/link.hpp.
class sampler {
public:
  open_captures captures;
  /// The process in which a thread is looking for threads to arm, or 0.
  std::atomic<std::uint32_t> scout_process{0};

  /// Null when there is no memory. The bus must be installed.
  PHASETRACE_DETAIL_PER_MODULE static sampler* of_process() noexcept {
    atomic_cell<void*>& slot = linked_state()->services[static_cast<std::size_t>(service::sampler)];
    void* installed = slot.load();
    if (installed != nullptr)
      return static_cast<sampler*>(installed);
    auto* fresh = os::create_in_pages<sampler>();
    if (fresh == nullptr || (installed = slot.claim(fresh)) == fresh)
      return fresh;
    os::destroy_in_pages(fresh);
    return static_cast<sampler*>(installed);
  }

  /// Null while it is off.
  const sampling_plan* plan() const noexcept { return plan_.load(std::memory_order_acquire); }

  /// Keeps `next` for good. Triggers of an earlier plan are stopped.
  PHASETRACE_DETAIL_PER_MODULE void follow(sampling_plan& next) noexcept {
    os::pin_this_module();
    const os::holding guard{lock_};
    if (!handler_.was_installed()) {
      handler_.install(on_signal);
      os::around_fork(nullptr, nullptr, after_fork);
      has_exit_slot_ = exit_slot_.create(at_thread_exit);
    }
    threads_.disarm_if(os::process_id(), [](const sampled_thread&) { return true; });
    next.previous = std::exchange(latest_plan_, &next);
    plan_.store(&next, std::memory_order_release);
  }

  /// Does nothing if it follows another plan by now.
  void abandon(const sampling_plan& ended) noexcept {
    const os::holding guard{lock_};
    if (plan() != &ended)
      return;
    plan_.store(nullptr, std::memory_order_release);
    threads_.disarm_if(os::process_id(), [](const sampled_thread&) { return true; });
  }

  bool can_walk_program() const noexcept { return threads_.permanent().program_has_unwind_index(); }

  /// Call on `thread`, after its capture was added. If the thread is armed, it costs one system call.
  status arm_this_thread(const thread_info& thread) {
    sampled_thread*& own = by_index_[thread.index];
    const bool is_armed = own != nullptr && own->serial.load(std::memory_order_relaxed) == thread.serial &&
                          own->trigger.is_running();
    if (!os::this_thread_takes_samples()) {
      if (is_armed) {
        own->trigger.stop();
        os::discard_pending_sample();
      }
      return failure{"its thread blocks SIGURG, which the sampler needs"};
    }
    if (is_armed)
      return {};
    const os::address_range stack = os::stack_of_this_thread();
    const os::holding guard{lock_};
    if ((own = threads_.find_or_add(os::process_id(), thread.id)) == nullptr)
      return failure{"out of memory"};
    if (own->serial.exchange(thread.serial, std::memory_order_relaxed) != thread.serial) {
      own->trigger.stop();
      own->stack = stack;
      own->index = thread.index;
      if (has_exit_slot_)
        exit_slot_.set(own);
    }
    return arm(*own);
  }

  /// For a thread of this process that may never use the bus.
  void arm_other_thread(std::uint32_t id) {
    const sampled_thread* known = threads_.find(os::process_id(), id);
    if ((known != nullptr && known->trigger.is_running()) || !os::other_thread_takes_samples(id))
      return;
    const os::holding guard{lock_};
    if (sampled_thread* found = threads_.find_or_add(os::process_id(), id))
      arm(*found);
  }

  void disarm_other_threads() noexcept {
    const os::holding guard{lock_};
    threads_.disarm_if(os::process_id(), [](const sampled_thread& each) {
      return each.serial.load(std::memory_order_relaxed) == 0;
    });
  }

private:
  /// After this many periods with no capture open anywhere, a thread stops paying for signals.
  static constexpr std::uint32_t most_idle_signals = 250;

  /// Past this, stacks are not walked until the thread has caught up: deep stacks at a high rate could leave
  /// it no time at all.
  static constexpr std::int64_t most_debt_ns = 20'000'000;

  /// Under the lock.
  status arm(sampled_thread& thread) {
    if (thread.trigger.is_running() || plan() == nullptr)
      return {};
    if (!handler_.is_in_place())
      return failure{"the program has replaced the sampler's handler for SIGURG"};
    thread.last_cpu_ns.store(0, std::memory_order_relaxed);
    if (const int error = plan()->start(thread.trigger, thread.thread()))
      return failure{"cannot start a CPU timer: " + std::string{os::describe_error(error)}};
    return {};
  }

  /// In the module that installed the handlers. Signal-safe.
  PHASETRACE_DETAIL_PER_MODULE static sampler& installed() noexcept {
    const shared_state& state = *module_link.load();
    return *static_cast<sampler*>(state.services[static_cast<std::size_t>(service::sampler)].load());
  }

  PHASETRACE_DETAIL_PER_MODULE static void after_fork() noexcept {
    const os::undisturbed host;
    installed().threads_.disown_all_but(os::process_id());
  }

  static void at_thread_exit(void* own) noexcept {
    const os::undisturbed host;
    auto& thread = *static_cast<sampled_thread*>(own);
    if (thread.owner.load() == sampled_thread::owner_for(os::process_id(), os::thread_id()))
      thread.trigger.stop();
  }

  PHASETRACE_DETAIL_PER_MODULE static void on_signal(int number, siginfo_t* signal, void* context) {
    sampler& self = installed();
    if (os::periods_in(*signal) == 0)
      return self.handler_.pass_on(number, signal, context);
    const int host_error = errno;
    const std::uint32_t process = os::process_id();
    const sampling_plan* current = self.plan();
    sampled_thread* own = self.threads_.find(process, os::thread_id());
    if (current != nullptr && own != nullptr)
      self.consider(*current, *own, *signal, context);
    errno = host_error;
  }

  PHASETRACE_DETAIL_PER_MODULE void consider(const sampling_plan& current, sampled_thread& own,
                                             const siginfo_t& signal, const void* context) noexcept {
    const dispatch_table& bus = *dispatcher_if_linked();
    experimental::sample_event sample = weigh(current, own, signal);
    vary_period(current, own);
    sample.phase = bus.current_phase();
    const std::int64_t start_ns = os::steady_ns();
    own.debt_ns = std::max<std::int64_t>(own.debt_ns - sample.thread_cpu_ns, 0);
    if (!is_wanted(current, own, sample.phase, start_ns))
      return;
    if (own.debt_ns > most_debt_ns)
      return bus.publish_from_signal(listener_kind::sample, sample);
    const stack_walker::outcome walked =
        own.walker.walk(os::registers_in(context), own.stack, own.frames, current.max_stack);
    sample.frames = own.frames;
    sample.frame_count = walked.frame_count;
    sample.reaches_root = walked.reaches_root;
    bus.publish_from_signal(listener_kind::sample, sample);
    // The steady clock is the cheaper, but also counts the time for which the thread was put aside.
    if (os::steady_ns() - start_ns > static_cast<std::int64_t>(current.period_ns / 4) ||
        current.counts_cycles())
      own.debt_ns += 2 * (os::thread_cpu_ns() - own.last_cpu_ns.load(std::memory_order_relaxed));
  }

  void vary_period(const sampling_plan& current, sampled_thread& own) noexcept {
    const std::uint64_t period = own.periods.next(
        current.period(), own.last_cpu_ns.load(std::memory_order_relaxed), !current.counts_cycles());
    if (period == 0 || own.trigger.set_period(period) || !lock_.try_lock())
      return;
    // Without its descriptor, the event would keep whatever period it had last.
    own.trigger.stop();
    if (plan() == &current)
      current.start(own.trigger, own.thread());
    lock_.unlock();
  }

  /// Also disarms a thread that has been idle for long.
  bool is_wanted(const sampling_plan& current, sampled_thread& own, const open_phase* phase,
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

  static experimental::sample_event weigh(const sampling_plan& current, sampled_thread& own,
                                          const siginfo_t& signal) noexcept {
    experimental::sample_event sample;
    sample.source = os::is_from_timer(signal) ? &current.timer_source : &current.event_source;
    sample.weight = os::periods_in(signal);
    sample.cpu_ns = static_cast<std::int64_t>(sample.weight * current.period_ns);
    const std::int64_t cpu_ns = os::thread_cpu_ns();
    const std::int64_t last_ns = own.last_cpu_ns.exchange(cpu_ns, std::memory_order_relaxed);
    sample.thread_cpu_ns = last_ns != 0 ? cpu_ns - last_ns : sample.cpu_ns;
    if (sample.source->requested_hz == 0)
      sample.cpu_ns = sample.thread_cpu_ns;
    return sample;
  }

  /// Guards arming. The handler never waits for it.
  os::per_process_lock lock_;
  os::sample_handler handler_;
  os::thread_slot exit_slot_;
  bool has_exit_slot_ = false;
  std::atomic<const sampling_plan*> plan_{nullptr};
  const sampling_plan* latest_plan_ = nullptr;
  sampled_threads threads_;
  /// By thread index; each is touched only by the thread that has that index. Null in fresh pages.
  sampled_thread* by_index_[limits::threads];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
