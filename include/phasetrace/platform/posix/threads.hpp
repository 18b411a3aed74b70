// Threads: who they are, when they end, and how they wait for each other.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/undisturbed.hpp>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#ifdef PHASETRACE_DETAIL_LINUX
#include <sys/syscall.h>
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline std::uint32_t process_id() noexcept { return static_cast<std::uint32_t>(getpid()); }

struct thread_name {
  char text[16] = {};
};

#ifdef PHASETRACE_DETAIL_LINUX

inline std::uint32_t thread_id() noexcept { return static_cast<std::uint32_t>(syscall(SYS_gettid)); }

inline thread_name name_of_this_thread() noexcept {
  thread_name name;
  pthread_getname_np(pthread_self(), name.text, sizeof name.text);
  return name;
}

inline bool thread_exists(std::uint32_t id) noexcept { return syscall(SYS_tgkill, getpid(), id, 0) == 0; }

#else

/// Threads count up from the process's id, in the order in which they first ask.
inline std::uint32_t thread_id() noexcept {
  static std::atomic<std::uint32_t> threads{0}; // Relaxed: the numbers need only differ.
  static thread_local const std::uint32_t number = threads.fetch_add(1, std::memory_order_relaxed);
  return process_id() + number;
}

inline thread_name name_of_this_thread() noexcept { return {}; }

#endif

/// Less than a second. A signal may cut it short.
inline void sleep_for(std::int64_t ns) noexcept {
  const undisturbed host;
  const timespec pause{0, ns};
  nanosleep(&pause, nullptr);
}

/// Gives way to other threads; more patiently once `attempt` has grown.
inline void back_off(unsigned attempt) noexcept {
  if (attempt < 16)
    sched_yield();
  else
    sleep_for(50'000);
}

/// Starts a detached thread that blocks every signal, so that none of the host's is delivered to it.
inline bool start_quiet_thread(void* (*run)(void*), void* argument) noexcept {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t started{};
  const bool is_running = pthread_create(&started, nullptr, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return is_running && pthread_detach(started) == 0;
}

/// A pointer per thread, with a function that runs when a thread other than the main one ends.
class thread_slot {
public:
  bool create(void (*at_thread_exit)(void*)) noexcept {
    return pthread_key_create(&key_, at_thread_exit) == 0;
  }
  /// Safe in a signal handler, unlike the first use of a `thread_local` in a loaded module.
  void* get() const noexcept { return pthread_getspecific(key_); }
  void set(void* value) const noexcept { pthread_setspecific(key_, value); }

private:
  pthread_key_t key_{};
};

/// Needs no construction at run time and no destruction, so it works during start-up and exit.
class mutex {
public:
  void lock() noexcept { pthread_mutex_lock(&mutex_); }
  void unlock() noexcept { pthread_mutex_unlock(&mutex_); }

private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

/// A lock that a forked child finds free, for data that a child replaces instead of using.
class per_process_lock {
public:
  void lock() noexcept {
    const std::uint32_t self = process_id();
    for (unsigned attempt = 0; holder_.exchange(self, std::memory_order_acquire) == self; ++attempt)
      back_off(attempt);
  }
  /// Signal-safe.
  bool try_lock() noexcept {
    return holder_.exchange(process_id(), std::memory_order_acquire) != process_id();
  }
  void unlock() noexcept { holder_.store(0, std::memory_order_release); }

private:
  std::atomic<std::uint32_t> holder_{0};
};

template <class Lock>
class holding {
public:
  explicit holding(Lock& lock) noexcept : lock_{lock} { lock_.lock(); }
  ~holding() { lock_.unlock(); }
  holding(const holding&) = delete;
  holding& operator=(const holding&) = delete;

private:
  Lock& lock_;
};

inline void around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept {
  pthread_atfork(before, in_parent, in_child);
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
