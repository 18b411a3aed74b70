// Time, memory, threads and signals, as POSIX has them. system.hpp has the contracts.
#pragma once

#include <phasetrace/platform/system.hpp>

#include <csignal>
#include <cstring>
#include <ctime>
#include <initializer_list>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline std::int64_t read_clock(clockid_t clock) noexcept {
  timespec now{};
  clock_gettime(clock, &now);
  const std::int64_t seconds = now.tv_sec;
  return seconds * 1'000'000'000 + now.tv_nsec;
}

inline std::int64_t steady_ns() noexcept { return read_clock(CLOCK_MONOTONIC); }
inline std::int64_t wall_ns() noexcept { return read_clock(CLOCK_REALTIME); }
inline std::int64_t thread_cpu_ns() noexcept { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

inline void sleep_for(std::int64_t ns) noexcept {
  const undisturbed host;
  const timespec pause{ns / 1'000'000'000, ns % 1'000'000'000};
  nanosleep(&pause, nullptr);
}

inline bool back_off(unsigned attempt) noexcept {
  if (attempt < 16)
    sched_yield();
  else
    sleep_for(50'000);
  return true;
}

PHASETRACE_DETAIL_OUT_OF_LINE inline void* allocate_pages(std::size_t size) noexcept {
  const undisturbed host;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

inline void free_pages(void* pages, std::size_t size) noexcept {
  if (pages != nullptr)
    munmap(pages, size);
}

#ifdef __ELF__
// These are null in a program without LeakSanitizer.
static void add_leak_root(const void* start, std::size_t size) noexcept
    __attribute__((weakref("__lsan_register_root_region")));
static void remove_leak_root(const void* start, std::size_t size) noexcept
    __attribute__((weakref("__lsan_unregister_root_region")));

PHASETRACE_DETAIL_OUT_OF_LINE inline void show_to_leak_checker(const void* pages, std::size_t size,
                                                               bool is_shown) noexcept {
  if (add_leak_root == nullptr || remove_leak_root == nullptr)
    return;
  // These functions take a lock, which would stay held if a signal handler jumped out of them.
  const signals_held whole_step;
  is_shown ? add_leak_root(pages, size) : remove_leak_root(pages, size);
}
#else
inline void show_to_leak_checker(const void* /*pages*/, std::size_t /*size*/, bool /*is_shown*/) noexcept {}
#endif

inline bool thread_slot::create(void (*at_thread_exit)(void*)) noexcept {
  pthread_key_t key{};
  const bool is_created = pthread_key_create(&key, at_thread_exit) == 0;
  key_ = static_cast<std::uintptr_t>(key);
  return is_created;
}
inline void* thread_slot::get() const noexcept {
  return pthread_getspecific(static_cast<pthread_key_t>(key_));
}
inline bool thread_slot::set(void* value) const noexcept {
  return pthread_setspecific(static_cast<pthread_key_t>(key_), value) == 0;
}

inline undisturbed::undisturbed() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &other_state_); }
inline undisturbed::~undisturbed() {
  pthread_setcancelstate(other_state_, nullptr);
  errno = errno_;
}

/// The signals that are safe to block. A fault whose signal is blocked ends the process without running the
/// host's handler.
inline sigset_t all_signals_but_faults() noexcept {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS})
    sigdelset(&signals, fault);
  return signals;
}

PHASETRACE_DETAIL_OUT_OF_LINE inline signals_held::signals_held() noexcept {
  static_assert(sizeof(sigset_t) <= sizeof before_);
  const sigset_t held = all_signals_but_faults();
  pthread_sigmask(SIG_BLOCK, &held, reinterpret_cast<sigset_t*>(before_));
}
inline signals_held::~signals_held() {
  pthread_sigmask(SIG_SETMASK, reinterpret_cast<const sigset_t*>(before_), nullptr);
}

inline constexpr int last_signal = 64;

inline bool has_handler(const struct sigaction& action) noexcept {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

/// A signal is blocked while its handler runs. So a handler may be running if its signal is blocked, or if it
/// has SA_NODEFER, which hides that evidence.
///
/// Crash handlers usually have SA_NODEFER, and would make the answer always true, so two cases are ruled out.
/// Faults are skipped, because the library causes none. And a handler with SA_RESETHAND and SA_ONSTACK that
/// is still installed has not fired. System V's `signal` also sets SA_RESETHAND, and its handlers reinstall
/// themselves, but they never have SA_ONSTACK.
inline bool may_be_in_signal_handler() noexcept {
  const undisturbed host;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  const sigset_t not_faults = all_signals_but_faults();
  for (int number = 1; number <= last_signal; ++number) {
    struct sigaction action {};
    if (sigismember(&not_faults, number) != 1 || sigaction(number, nullptr, &action) != 0)
      continue;
    const auto flags = static_cast<unsigned>(action.sa_flags);
    const bool has_not_fired =
        has_handler(action) && (flags & SA_RESETHAND) != 0 && (flags & SA_ONSTACK) != 0;
    if (!has_not_fired && (has_handler(action) || (flags & SA_RESETHAND) != 0) &&
        (sigismember(&blocked, number) == 1 || (flags & SA_NODEFER) != 0))
      return true;
  }
  return false;
}

inline bool is_on_alternate_stack() noexcept {
  const undisturbed host;
  stack_t alternate{};
  return sigaltstack(nullptr, &alternate) == 0 && (alternate.ss_flags & SS_ONSTACK) != 0;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
