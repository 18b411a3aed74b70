// Turning the process's one profiler on and off, from any module.
#pragma once

#include <phasetrace/abi/services.hpp>
#include <phasetrace/listeners.hpp>
#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/runtime/recorder/options.hpp>
#include <phasetrace/runtime/sampler/capture_keeper.hpp>

#ifdef PHASETRACE_DETAIL_LINUX
#include <phasetrace/runtime/sampler/builtin_backend.hpp>
#include <phasetrace/runtime/sampler/launcher_backend.hpp>
#else
#include <phasetrace/runtime/sampler/portable_backend.hpp>
#endif

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The profiler, from being enabled to being disabled.
struct enabled_profiler {
  std::uint64_t listener_id = 0;
  bool is_available = false;
  std::string tag;
  profiler_log log;
  /// Null if the back end is another.
  std::shared_ptr<builtin_backend> builtin;
  const std::uint32_t process = os::process_id();
};

/// Modules share it. It has no constructor to run and no destructor.
class profiler_switch {
public:
  capture_counter counter;
  std::atomic<bool> has_read_environment{false};

  PHASETRACE_DETAIL_PER_MODULE static profiler_switch& of_process() noexcept {
    static profiler_switch own;
    return service_of_process(service::profiler, own);
  }

  /// `backend` is null for the one that `phasetrace run --backend` chose, or else the built-in one.
  template <class Keeper = capture_keeper>
  status enable(const profiler_settings& settings, std::shared_ptr<profiler_backend> backend,
                const profiler_log& log) {
    const os::undisturbed host;
    if (status checked = check(settings); !checked)
      return refuse(checked, log);
    const turn own{*this};
    if (is_running())
      return {};
    if (!own.is_granted())
      return failure{"the profiler is being enabled or disabled elsewhere"};
    // One whose back end is unavailable gives way, and does not sum up: its counts go on.
    end();
    auto next = std::make_unique<enabled_profiler>();
    next->tag = os::utc_time_now() + '-' + std::to_string(next->process) + '-' + os::host_name();
    next->log = log;
    if (backend == nullptr)
      backend = backend_chosen_by_launcher();
    if (backend == nullptr)
      backend = next->builtin = std::make_shared<builtin_backend>(log);
    status started = start<Keeper>(*next, settings, std::move(backend));
    next->is_available = static_cast<bool>(started);
    is_running_.store(next->is_available);
    enabled_ = next.release();
    if (!has_exit_hook_.exchange(true))
      std::atexit([] { of_process().at_exit(); });
    // A session that could not start has said why on standard error already.
    const bool is_said = !log.sink && starts_with(started.error(), cannot_record);
    return started || is_said ? started : refuse(started, log);
  }

  void disable() {
    const os::undisturbed host;
    const turn own{*this};
    if (const std::unique_ptr<enabled_profiler> ended = own.is_granted() ? end() : nullptr)
      sum_up(*ended);
  }

  bool is_running() const noexcept { return is_running_.load(); }

private:
  /// The right to change `enabled_`. Users' code runs meanwhile, and may come back here or wait for another
  /// thread that does. So a thread is refused if it has the turn already, or after waiting for a while.
  class turn {
  public:
    explicit turn(profiler_switch& of) noexcept : holder_{of.turn_holder_} {
      const std::uint64_t self = std::uint64_t{os::process_id()} << 32U | os::thread_id();
      const std::int64_t deadline = os::steady_ns() + 5'000'000'000;
      for (unsigned attempt = 0; !is_granted_; ++attempt) {
        std::uint64_t held = holder_.load();
        if (held >> 32U != self >> 32U) // Free, or left by the parent of this process.
          is_granted_ = holder_.compare_exchange_strong(held, self);
        else if (held == self || os::steady_ns() > deadline)
          break;
        else
          os::back_off(attempt);
      }
    }
    ~turn() {
      if (is_granted_)
        holder_.store(0);
    }
    turn(const turn&) = delete;
    turn& operator=(const turn&) = delete;

    bool is_granted() const noexcept { return is_granted_; }

  private:
    std::atomic<std::uint64_t>& holder_;
    bool is_granted_ = false;
  };

  template <class Keeper>
  status start(enabled_profiler& next, const profiler_settings& settings,
               std::shared_ptr<profiler_backend> backend) {
    const std::string user = os::user_name();
    Keeper* created =
        hosted_bus::install() != nullptr
            ? os::create_in_pages<Keeper>(profiler_setup{settings, next.tag, user}, next.log, counter)
            : nullptr;
    if (created == nullptr)
      return failure{"out of memory"};
    const std::shared_ptr<Keeper> keeper{created, os::destroy_in_pages<Keeper>};
    status opened = keeper->open(std::move(backend));
    if (opened) {
      const std::string command = keeper->result_command();
      next.log.write(profiler_log_level::info, {"profiling as ", user, " with the tag ", next.tag,
                                                command.empty() ? "" : "; to open the result: ", command});
    }
    listener_options listening;
    listening.label = "profiler";
    subscription subscribed = subscribe(keeper, listening);
    next.listener_id = subscribed.id();
    subscribed.detach();
    return opened;
  }

  /// Stops the captures that are open, and lets go of the back end.
  std::unique_ptr<enabled_profiler> end() noexcept {
    std::unique_ptr<enabled_profiler> ended{std::exchange(enabled_, nullptr)};
    if (ended == nullptr)
      return nullptr;
    is_running_.store(false);
    subscription{ended->listener_id}.reset();
    if (ended->builtin != nullptr)
      ended->builtin->shut_down();
    return ended;
  }

  /// The same reason is given only once.
  status refuse(const status& cause, const profiler_log& log) {
    const std::uint64_t reason = hash_bytes(cause.error());
    if (last_refusal_.exchange(reason) != reason)
      log.write(profiler_log_level::warn, {"cannot profile: ", cause.error()});
    return cause;
  }

  void sum_up(const enabled_profiler& ended) const {
    if (ended.process == os::process_id())
      ended.log.write(profiler_log_level::info,
                      {"captures with the tag ", ended.tag, ": ", describe(counter.read())});
  }

  /// Calls nothing of the user's: what a logger or a back end refers to may be gone by now.
  void at_exit() {
    const os::undisturbed host;
    const turn own{*this};
    const enabled_profiler* current = own.is_granted() ? enabled_ : nullptr;
    if (current == nullptr)
      return;
    const bool logs_here = !current->log.sink;
    if (logs_here && current->builtin != nullptr)
      return sum_up(*end());
    if (logs_here)
      sum_up(*current);
    else if (current->builtin != nullptr)
      current->builtin->shut_down();
  }

  std::atomic<std::uint64_t> turn_holder_{0};
  enabled_profiler* enabled_ = nullptr;
  std::atomic<bool> is_running_{false}, has_exit_hook_{false};
  std::atomic<std::uint64_t> last_refusal_{0};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
