// Turning the process's one profiler on and off, from any module.
#pragma once

#include <phasetrace/abi/services.hpp>
#include <phasetrace/runtime/sampler/enabled_profiler.hpp>
#include <phasetrace/runtime/sampler/settings.hpp>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Every module that includes the profiler has a copy of this class, and the first copy to be used serves all
/// modules. No static member needs a constructor or a destructor to run.
class PHASETRACE_DETAIL_PER_MODULE profiler_switch {
public:
  static phasetrace_abi_profiler& of_process() noexcept {
    return service_of_process(service::profiler, shared);
  }

private:
  /// A lock on `enabled` that can fail. Users' code runs while the lock is held. That code may enable or
  /// disable the profiler again, or wait for another thread that does. To avoid a deadlock, a thread is
  /// refused if it already holds the lock, or after it has waited for five seconds.
  class turn {
  public:
    PHASETRACE_DETAIL_COLD turn() noexcept {
      const std::uint64_t self = std::uint64_t{os::process_id()} << 32U | os::thread_id();
      const std::int64_t deadline = os::steady_ns() + 5'000'000'000;
      for (unsigned attempt = 0; !is_granted_; ++attempt) {
        std::uint64_t held = turn_holder.load();
        if (held >> 32U != self >> 32U) // Free, or inherited from the parent across `fork`.
          is_granted_ = turn_holder.compare_exchange_strong(held, self);
        else if (held == self || os::steady_ns() > deadline || !os::back_off(attempt))
          break;
      }
    }
    ~turn() {
      if (is_granted_)
        turn_holder.store(0);
    }
    turn(const turn&) = delete;
    turn& operator=(const turn&) = delete;

    bool is_granted() const noexcept { return is_granted_; }

  private:
    bool is_granted_ = false;
  };

  PHASETRACE_DETAIL_COLD static int enable(const raw_settings* settings, const raw_backend* backend,
                                           const raw_log* log, raw_problem* why) noexcept {
    const os::undisturbed host;
    if (!are_in_range(*settings, *why))
      return refuse(*backend, *log, *why);
    const turn own;
    if (os::load(shared.is_running) != 0 || !own.is_granted()) {
      dispose_of(*backend, *log);
      return os::load(shared.is_running) != 0 ||
                     fail(*why, {"the profiler is being enabled or disabled elsewhere"})
                 ? 1
                 : 0;
    }
    // Replace a profiler whose back end was unavailable. Do not log its summary, because its counts carry
    // over.
    end(false, INT64_MAX);

    const dispatch_table* bus = hosted_bus::install();
    enabled = bus != nullptr ? create_in_pages<enabled_profiler>(*settings, *backend, *log, shared) : nullptr;
    if (enabled == nullptr) {
      fail(*why, {"out of memory"});
      return refuse(*backend, *log, *why);
    }
    const bool is_started = enabled->start(*bus, *why);
    os::store(shared.is_running, is_started ? 1U : 0U);
    has_exit_hook = has_exit_hook || std::atexit(at_exit) == 0;
    if (!is_started)
      explain(enabled->log(), *why);
    return is_started ? 1 : 0;
  }

  PHASETRACE_DETAIL_COLD static void disable() noexcept {
    const os::undisturbed host;
    const turn own;
    if (own.is_granted())
      end(true, INT64_MAX);
  }

  PHASETRACE_DETAIL_COLD static void end(bool sums_up, std::int64_t patience_ns) noexcept {
    enabled_profiler* ended = std::exchange(enabled, nullptr);
    if (ended == nullptr)
      return;
    os::store(shared.is_running, 0U);
    ended->stop(patience_ns);
    if (sums_up)
      ended->sum_up();
    ended->release();
  }

  static int refuse(const raw_backend& backend, const raw_log& log, const raw_problem& why) noexcept {
    explain(log, why);
    dispose_of(backend, log);
    return 0;
  }

  /// Logs why profiling cannot start, unless the reason is the same as last time.
  PHASETRACE_DETAIL_COLD static void explain(const raw_log& log, const raw_problem& why) noexcept {
    const std::string_view reason{why.text, why.length};
    if ((why.is_reported == 0 || log.self != nullptr) &&
        last_refusal.exchange(hash_bytes(reason)) != hash_bytes(reason))
      write_log(log, profiler_log_level::warn, {"cannot profile: ", reason});
  }

  /// Calls none of the user's code, because the objects that a logger or a back end refers to may have been
  /// destroyed by now.
  PHASETRACE_DETAIL_COLD static void at_exit() noexcept {
    const os::undisturbed host;
    const turn own;
    if (!own.is_granted() || enabled == nullptr)
      return;
    if (enabled->log().self != nullptr)
      enabled->stop_sampler();
    else if (enabled->uses_sampler())
      end(true, own_listener_patience_ns);
    else
      enabled->sum_up();
  }

  static inline phasetrace_abi_profiler shared{sizeof(phasetrace_abi_profiler), enable, disable, 0, {}};
  static inline std::atomic<std::uint64_t> turn_holder{0}, last_refusal{0};
  static inline enabled_profiler* enabled = nullptr;
  static inline bool has_exit_hook = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
