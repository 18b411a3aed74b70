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

/// Every module that has the profiler holds a copy of this, and the first to be used serves them all. Nothing
/// here has a constructor to run or a destructor.
class PHASETRACE_DETAIL_PER_MODULE profiler_switch {
public:
  static phasetrace_abi_profiler& of_process() noexcept {
    return service_of_process(service::profiler, shared);
  }

private:
  /// The right to change `enabled`. Users' code runs meanwhile, and may come back here or wait for another
  /// thread that does. So a thread is refused if it has the turn already, or after waiting for a while.
  class turn {
  public:
    PHASETRACE_DETAIL_COLD turn() noexcept {
      const std::uint64_t self = std::uint64_t{os::process_id()} << 32U | os::thread_id();
      const std::int64_t deadline = os::steady_ns() + 5'000'000'000;
      for (unsigned attempt = 0; !is_granted_; ++attempt) {
        std::uint64_t held = turn_holder.load();
        if (held >> 32U != self >> 32U) // Free, or left by the parent of this process.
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
    // One whose back end is unavailable gives way, and does not sum up: its counts go on.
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

  /// The same reason is given only once.
  PHASETRACE_DETAIL_COLD static void explain(const raw_log& log, const raw_problem& why) noexcept {
    const std::string_view reason{why.text, why.length};
    if ((why.is_reported == 0 || log.self != nullptr) &&
        last_refusal.exchange(hash_bytes(reason)) != hash_bytes(reason))
      write_log(log, profiler_log_level::warn, {"cannot profile: ", reason});
  }

  /// Calls nothing of the user's: what a logger or a back end refers to may be gone by now.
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
