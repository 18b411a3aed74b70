// Listing the process's threads, and the triggers that interrupt a thread for a sample: a perf event, or else
// a CPU timer.
//
// A mapping keeps each perf event alive, so the host may close every descriptor. The event's descriptor is
// needed only to change the period.
#pragma once

#include <phasetrace/platform/linux/perf_event.hpp>
#include <phasetrace/platform/linux/sample_signal.hpp>
#include <phasetrace/platform/sampling.hpp>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline bool thread_exists(std::uint32_t id) noexcept { return syscall(SYS_tgkill, getpid(), id, 0) == 0; }

inline void visit_threads(void (*visit)(void*, std::uint32_t), void* data) noexcept {
  struct visitor {
    void (*visit)(void*, std::uint32_t);
    void* data;
  } given{visit, data};
  const auto visit_entry = [](void* context, std::string_view name, bool) {
    const visitor& to = *static_cast<const visitor*>(context);
    to.visit(to.data, static_cast<std::uint32_t>(std::strtoul(name.data(), nullptr, 10)));
  };
  visit_folder("/proc/self/task", visit_entry, &given);
}

inline bool start_quiet_thread(void* (*run)(void*), void* argument) noexcept {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t started{};
  const bool is_running = pthread_create(&started, nullptr, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return is_running && pthread_detach(started) == 0;
}

PHASETRACE_DETAIL_OUT_OF_LINE inline int sample_trigger::start(trigger_kind kind, std::uint64_t period,
                                                               std::uint32_t thread) noexcept {
  const undisturbed host;
  return kind == trigger_kind::timer ? start_timer(period, thread) : start_event(kind, period, thread);
}

inline bool sample_trigger::set_period(std::uint64_t period) const noexcept {
  const int event = descriptor_.load();
  return event < 0 || (is_our_event(event) && ioctl(event, PERF_EVENT_IOC_PERIOD, &period) == 0);
}

PHASETRACE_DETAIL_OUT_OF_LINE inline void sample_trigger::stop() noexcept {
  if (const int event = descriptor_.exchange(-1); is_our_event(event)) {
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0); // A child may still hold a copy of the descriptor.
    syscall(SYS_close, event);               // Not `close`, which is a cancellation point.
  }
  if (void* page = page_.exchange(nullptr))
    munmap(page, 1);
  if (const int timer = timer_.exchange(-1); timer >= 0)
    syscall(SYS_timer_delete, timer);
}

inline void sample_trigger::disown() noexcept {
  if (const int event = descriptor_.exchange(-1); is_our_event(event))
    syscall(SYS_close, event);
  page_.store(nullptr);
  timer_.store(-1);
}

inline bool sample_trigger::is_our_event(int descriptor) const noexcept {
  const std::uint64_t id = id_of_perf_event(descriptor);
  return id != 0 && id == event_id_.load();
}

inline int sample_trigger::start_event(trigger_kind kind, std::uint64_t period,
                                       std::uint32_t thread) noexcept {
  perf_event_attr wanted{};
  wanted.type = kind == trigger_kind::cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
  wanted.config = kind == trigger_kind::cycles ? std::uint64_t{PERF_COUNT_HW_CPU_CYCLES}
                                               : std::uint64_t{PERF_COUNT_SW_TASK_CLOCK};
  wanted.sample_period = period;
  const int event = open_perf_event(wanted, thread);
  if (event < 0)
    return errno;
  void* page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, event, 0);
  const f_owner_ex owner{F_OWNER_TID, static_cast<pid_t>(thread)};
  const std::uint64_t id = id_of_perf_event(event);
  const bool works = page != MAP_FAILED && id != 0 && fcntl(event, F_SETOWN_EX, &owner) == 0 &&
                     fcntl(event, F_SETSIG, sample_signal) == 0 && fcntl(event, F_SETFL, O_ASYNC) == 0;
  const int error = works ? 0 : errno;
  if (works) {
    event_id_.store(id);
    descriptor_.store(spare_copy_of(event));
    page_.store(page);
  } else if (page != MAP_FAILED) {
    munmap(page, 1);
  }
  close(event);
  return error;
}

inline int sample_trigger::start_timer(std::uint64_t period_ns, std::uint32_t thread) noexcept {
  sigevent wanted{};
  wanted.sigev_notify = SIGEV_THREAD_ID;
  wanted.sigev_signo = sample_signal;
  wanted.sigev_value.sival_int = timer_mark;
  wanted._sigev_un._tid = static_cast<pid_t>(thread);

  int timer = 0;
  if (syscall(SYS_timer_create, cpu_clock_of(thread), &wanted, &timer) != 0)
    return errno;
  const timespec period{static_cast<time_t>(period_ns / 1'000'000'000),
                        static_cast<long>(period_ns % 1'000'000'000)};
  const itimerspec repeating{period, period};
  syscall(SYS_timer_settime, timer, 0, &repeating, nullptr);
  timer_.store(timer);
  return 0;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
