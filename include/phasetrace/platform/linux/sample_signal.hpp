// The signal through which a thread is interrupted for a sample.
//
// It is SIGURG. Hardly any program uses it, and by default it is ignored: one that is pending at `exec`, or
// that comes after the host has reset its handlers, does no harm. SIGPROF would kill the process.
#pragma once

#include <phasetrace/platform/posix/file.hpp>
#include <phasetrace/platform/posix/threads.hpp>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline constexpr int sample_signal = SIGURG;
/// Tells our timers' signals from the host's.
inline constexpr int timer_mark = 0x70686173;

inline bool is_from_timer(const siginfo_t& signal) noexcept {
  return signal.si_code == SI_TIMER && signal.si_value.sival_int == timer_mark;
}

/// The periods that a signal stands for. 0 if it is not a trigger's.
inline std::uint64_t periods_in(const siginfo_t& signal) noexcept {
  if (is_from_timer(signal))
    return 1 + static_cast<std::uint64_t>(signal.si_overrun);
  return signal.si_code == POLL_IN ? 1 : 0;
}

/// Once installed it stays, since a signal may be on its way at any time.
class sample_handler {
public:
  using function = void (*)(int, siginfo_t*, void*);

  void install(function handler) noexcept {
    struct sigaction ours {};
    ours.sa_sigaction = handler_ = handler;
    sigaction(sample_signal, nullptr, &previous_);
    // The host's handler runs as it asked to. Our own signals interrupt no system call, with or without
    // these.
    ours.sa_flags =
        SA_SIGINFO | (host_has_handler() ? previous_.sa_flags & (SA_RESTART | SA_ONSTACK) : SA_RESTART);
    // A handler of the host's that ran inside ours could jump out of it. Faults are still the host's to see.
    sigfillset(&ours.sa_mask);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS})
      sigdelset(&ours.sa_mask, fault);
    sigaction(sample_signal, &ours, nullptr);
  }

  bool was_installed() const noexcept { return handler_ != nullptr; }

  bool is_in_place() const noexcept {
    struct sigaction now {};
    return sigaction(sample_signal, nullptr, &now) == 0 && now.sa_sigaction == handler_;
  }

  /// Gives a signal that is not ours to the handler that the host had.
  void pass_on(int number, siginfo_t* signal, void* context) const {
    if (!host_has_handler())
      return;
    if ((previous_.sa_flags & SA_SIGINFO) != 0)
      previous_.sa_sigaction(number, signal, context);
    else
      previous_.sa_handler(number);
  }

private:
  bool host_has_handler() const noexcept {
    return previous_.sa_handler != SIG_DFL && previous_.sa_handler != SIG_IGN;
  }

  function handler_ = nullptr;
  struct sigaction previous_ {};
};

// A thread that blocks the signal is left alone: it may wait for any signal, and would take ours for its own.

inline bool this_thread_takes_samples() noexcept {
  sigset_t blocked;
  return pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && sigismember(&blocked, sample_signal) == 0;
}

/// False also while it sleeps: inside `sigwait`, the signals that it waits for are shown as not blocked.
inline bool other_thread_takes_samples(std::uint32_t thread) {
  const std::string status = read_whole_file("/proc/self/task/" + std::to_string(thread) + "/status", 8192);
  const std::size_t mask = status.find("\nSigBlk:");
  return mask != std::string::npos && status.find("\nState:\tR") != std::string::npos &&
         (std::strtoull(status.c_str() + mask + 8, nullptr, 16) >> (sample_signal - 1U) & 1U) == 0;
}

/// Takes back a trigger's signal that is waiting for this thread to unblock it.
inline void discard_pending_sample() noexcept {
  sigset_t ours;
  sigemptyset(&ours);
  sigaddset(&ours, sample_signal);
  siginfo_t taken{};
  const timespec at_once{};
  if (sigtimedwait(&ours, &taken, &at_once) == sample_signal && periods_in(taken) == 0)
    raise(sample_signal);
}

/// Of all the process's threads.
inline std::vector<std::uint32_t> thread_ids() {
  std::vector<folder_entry> entries;
  list_folder("/proc/self/task", entries);
  std::vector<std::uint32_t> ids;
  ids.reserve(entries.size());
  for (const folder_entry& each : entries)
    ids.push_back(static_cast<std::uint32_t>(std::strtoul(each.name.c_str(), nullptr, 10)));
  return ids;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
