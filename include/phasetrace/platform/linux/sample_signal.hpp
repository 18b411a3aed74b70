// The signal that interrupts a thread for a sample.
//
// The signal is SIGURG. Hardly any program uses it, and by default it is ignored. So a signal that is pending
// at `exec`, or that arrives after the host has reset its handlers, does no harm. SIGPROF would kill the
// process.
//
// The kernel needs several KB of stack to deliver a signal, and taking a sample needs more. Neither may use
// the host's stack, which can be nearly full on a fiber or inside the host's own handler. So:
//
// - A thread with no alternate signal stack gets its `sample_stack` as its alternate stack.
// - A thread that already has an alternate stack from the host keeps it. The kernel delivers the signal
//   there, and the handler switches to the `sample_stack` at once. SIGURG is blocked while the host's own
//   handlers run on that stack, so the stack is empty whenever SIGURG arrives.
#pragma once

#include <phasetrace/abi/uncounted.hpp>
#include <phasetrace/platform/linux/native_stack.hpp>
#include <phasetrace/platform/sampling.hpp>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>

// Stacks are described by integer addresses.
// NOLINTBEGIN(performance-no-int-to-ptr)
namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline constexpr int sample_signal = SIGURG;

/// Distinguishes the signals of our timers from those of the host's timers.
inline constexpr int timer_mark = 0x70686173;

inline bool is_from_timer(const siginfo_t& signal) noexcept {
  return signal.si_code == SI_TIMER && signal.si_value.sival_int == timer_mark;
}

/// The number of sampling periods that a signal stands for. 0 if no trigger sent the signal.
inline std::uint64_t periods_in(const siginfo_t& signal) noexcept {
  if (is_from_timer(signal))
    return 1 + static_cast<std::uint64_t>(signal.si_overrun);
  return signal.si_code == POLL_IN ? 1 : 0;
}

inline stack_t as_alternate_stack(address_range range) noexcept {
  return {reinterpret_cast<void*>(range.start), 0, range.end - range.start};
}

/// Adds SIGURG to the mask of each of the host's handlers that runs on an alternate stack. Returns false if
/// there is no such handler.
inline bool shield_host_handlers() noexcept {
  bool has_any = false;
  for (int number = 1; number <= last_signal; ++number) {
    struct sigaction action {
    }, replaced{};
    if (number == sample_signal || sigaction(number, nullptr, &action) != 0 || !has_handler(action) ||
        (action.sa_flags & SA_ONSTACK) == 0)
      continue;
    has_any = true;
    if (sigismember(&action.sa_mask, sample_signal) == 1)
      continue;
    sigaddset(&action.sa_mask, sample_signal);
    // If another thread installed a different handler between the two calls, put that handler back.
    if (sigaction(number, &action, &replaced) == 0 && replaced.sa_handler != action.sa_handler)
      sigaction(number, &replaced, nullptr);
  }
  return has_any;
}

/// The stack is as large as a thread's usual stack, because any of the host's handlers that have SA_ONSTACK
/// will now run on it too.
inline bool sample_stack::allocate() noexcept {
  constexpr std::size_t size = std::size_t{8} << 20U, guard_size = 4096;
  if (void* pages = range_.end == 0 ? allocate_pages(size) : nullptr) {
    mprotect(pages, guard_size, PROT_NONE);
    range_ = {reinterpret_cast<std::uintptr_t>(pages) + guard_size,
              reinterpret_cast<std::uintptr_t>(pages) + size};
  }
  return range_.end != 0;
}

inline bool sample_stack::enter_service() noexcept {
  // Room for the kernel's signal frame with AVX-512, and for our handler's frame. With AMX, the kernel itself
  // rejects a stack that is too small.
  constexpr std::size_t least_size = 5 * std::size_t{1024};
  const stack_t own = as_alternate_stack(range_);
  stack_t found{};
  if (sigaltstack(nullptr, &found) != 0 || (found.ss_flags & SS_DISABLE) != 0)
    return sigaltstack(&own, nullptr) == 0;
  if (found.ss_sp == own.ss_sp || found.ss_sp == host_stack_)
    return true;
  host_stack_ = found.ss_size >= least_size && shield_host_handlers() ? found.ss_sp : nullptr;
  return host_stack_ != nullptr;
}

inline void sample_stack::leave_service() const noexcept {
  const stack_t none{nullptr, SS_DISABLE, 0};
  if (stack_t found{}; sigaltstack(nullptr, &found) == 0 && found.ss_sp == as_alternate_stack(range_).ss_sp)
    sigaltstack(&none, nullptr);
}

class PHASETRACE_DETAIL_PER_MODULE sample_handler {
public:
  static void install(const sample_hooks& given) noexcept {
    hooks = given;
    struct sigaction ours {};
    ours.sa_sigaction = on_signal;
    sigaction(sample_signal, nullptr, &previous);
    // Keep the host's choice of SA_RESTART for its own SIGURG. Our signals never interrupt a system call, so
    // the flag does not matter for them.
    ours.sa_flags =
        SA_SIGINFO | SA_ONSTACK | (has_handler(previous) ? previous.sa_flags & SA_RESTART : SA_RESTART);
    // Block other signals, because a host's handler that interrupted ours could `longjmp` out of it.
    ours.sa_mask = all_signals_but_faults();
    sigaction(sample_signal, &ours, nullptr);
  }

  static bool is_in_place() noexcept {
    struct sigaction now {};
    return sigaction(sample_signal, nullptr, &now) == 0 && now.sa_sigaction == on_signal;
  }

private:
  /// `shield_host_handlers` makes 64 system calls, so it is repeated only once in this many signals.
  static constexpr std::uint32_t signals_between_shieldings = 16;

  struct delivery {
    siginfo_t* signal;
    ucontext_t* interrupted;
    sample_stack* stack;
  };

  PHASETRACE_DETAIL_UNCOUNTED static void on_signal(int /*number*/, siginfo_t* signal, void* interrupted) {
    const uncounted_blocks ours;
    delivery arrived{signal, static_cast<ucontext_t*>(interrupted), hooks.find_stack()};
    const bool stays_for_host = periods_in(*signal) == 0 && (previous.sa_flags & SA_ONSTACK) != 0;
    if (arrived.stack == nullptr || stays_for_host ||
        arrived.stack->range_.holds(PHASETRACE_DETAIL_CALLER_STACK()))
      handle(&arrived);
    else
      call_on_stack(&arrived, handle, arrived.stack->range_.end);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE static void handle(void* data) {
    const delivery& arrived = *static_cast<const delivery*>(data);
    const std::uint64_t periods = periods_in(*arrived.signal);
    if (periods == 0)
      return pass_on(arrived);
    if (arrived.stack == nullptr)
      return;
    const int host_error = errno;
    // The host may have changed the thread's alternate stack. The kernel restores the alternate stack from
    // `uc_stack` when this handler returns, so writing there installs ours again.
    stack_t& alternate = arrived.interrupted->uc_stack;
    const stack_t own = as_alternate_stack(arrived.stack->range_);
    if (alternate.ss_size == 0)
      alternate = own;
    else if (alternate.ss_sp != own.ss_sp &&
             arrived.stack->signals_on_host_stack_++ % signals_between_shieldings == 0)
      shield_host_handlers();
    hooks.take_sample({periods, is_from_timer(*arrived.signal), registers_in(*arrived.interrupted)});
    errno = host_error;
  }

  /// Passes a SIGURG that no trigger sent to the host's previous handler.
  static void pass_on(const delivery& arrived) {
    if (!has_handler(previous))
      return;
    if ((previous.sa_flags & SA_SIGINFO) != 0)
      previous.sa_sigaction(sample_signal, arrived.signal, arrived.interrupted);
    else
      previous.sa_handler(sample_signal);
  }

  static inline sample_hooks hooks{};
  static inline struct sigaction previous {};
};

inline void install_sample_handler(const sample_hooks& hooks) noexcept { sample_handler::install(hooks); }
inline bool sample_handler_is_in_place() noexcept { return sample_handler::is_in_place(); }

inline bool this_thread_takes_samples() noexcept {
  sigset_t blocked;
  return pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && sigismember(&blocked, sample_signal) == 0;
}

/// The id of a thread's CPU clock, in the kernel's encoding.
inline clockid_t cpu_clock_of(std::uint32_t thread) noexcept {
  return static_cast<clockid_t>(~thread << 3U | 6U);
}

/// While a thread is in `sigwait`, /proc shows the signals that it waits for as unblocked, and that stays so
/// after it wakes until it is scheduled. So the thread must be seen running with SIGURG unblocked twice, and
/// must have used CPU time in between.
inline bool other_thread_takes_samples(std::uint32_t thread) noexcept {
  constexpr std::int64_t interval_ns = 300'000;
  const short_text path{"/proc/self/task/", decimal(thread), "/status"};
  const auto seems_to = [&path] {
    char status[8192];
    status[read_small_file(path.c_str(), status, sizeof status - 1).size()] = '\0';
    return std::strstr(status, "\nState:\tR") != nullptr &&
           (status_field(status, "\nSigBlk:", 16) >> (sample_signal - 1U) & 1U) == 0;
  };
  if (!seems_to())
    return false;
  const std::int64_t cpu_ns = read_clock(cpu_clock_of(thread));
  sleep_for(interval_ns);
  return read_clock(cpu_clock_of(thread)) - cpu_ns > interval_ns / 4 && seems_to();
}

inline void discard_pending_sample() noexcept {
  sigset_t ours;
  sigemptyset(&ours);
  sigaddset(&ours, sample_signal);
  siginfo_t taken{};
  const timespec at_once{};
  if (sigtimedwait(&ours, &taken, &at_once) == sample_signal && periods_in(taken) == 0)
    raise(sample_signal);
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
// NOLINTEND(performance-no-int-to-ptr)
