// The back end that needs nothing installed: the sampler, with a session to keep its samples.
#pragma once

#include <phasetrace/listeners.hpp>
#include <phasetrace/listeners/profiler/backend.hpp>
#include <phasetrace/runtime/sampler/profiler_log.hpp>
#include <phasetrace/runtime/sampler/sampler.hpp>
#include <phasetrace/runtime/sampler/thread_scout.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/support/shell.hpp>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// For one time that the profiler is enabled.
class builtin_backend final : public profiler_backend {
public:
  explicit builtin_backend(profiler_log log) noexcept : log_{std::move(log)} {}
  builtin_backend(const builtin_backend&) = delete;
  builtin_backend& operator=(const builtin_backend&) = delete;

  ~builtin_backend() override { shut_down(); }

  status available(const profiler_setup& setup) override {
    if (!os::can_walk_stacks)
      return failure{"the sampler walks only x86-64 stacks"};
    if ((engine_ = sampler::of_process()) == nullptr)
      return failure{"out of memory"};
    const phasetrace::result<os::trigger_kind> kind = choose_trigger(setup.settings);
    if (!kind)
      return failure{kind.error()};
    if (status found = find_session(setup.settings.directory); !found)
      return found;
    if (!engine_->can_walk_program())
      log_.write(profiler_log_level::warn, {"this program has no .eh_frame_hdr, so its stacks are cut short; "
                                            "link it with -Wl,--eh-frame-hdr"});
    longest_ns_ = static_cast<std::int64_t>(setup.settings.max_seconds * 1e9);
    plan_ = new sampling_plan{setup, *kind};
    engine_->follow(*plan_);
    listener_options options;
    options.label = "sampler";
    adoptions_ = subscribe(adoption_listener{*engine_}, options);
    return {};
  }

  status start(const capture& begun) override {
    if (!listening(bit_of(listener_kind::sample)))
      return failure{"the session that took the samples has ended"};
    const dispatch_table& bus = *dispatcher_if_any();
    // With `all_phases`, its phase has begun already.
    const open_phase* phase = bus.current_phase();
    const std::uint64_t since =
        phase != nullptr && phase->depth == begun.depth ? phase->start_ticks : bus.clock().now();
    engine_->captures.add(begun, os::process_id(), since, os::steady_ns() + longest_ns_);
    status armed = engine_->arm_this_thread(begun.thread);
    if (armed && plan_->all_threads && !thread_scout::send(*engine_))
      armed = failure{"cannot start the thread that looks for the others"};
    if (!armed)
      engine_->captures.remove(begun);
    return armed;
  }

  status stop(const capture& ended) override {
    if (engine_->captures.remove(ended) < os::steady_ns() &&
        !has_cut_.exchange(true, std::memory_order_relaxed))
      log_.write(profiler_log_level::warn,
                 {"the capture of \"", ended.phase,
                  "\" outlasted the longest allowed, and only its start was sampled"});
    return {};
  }

  std::string result() override { return path_.empty() ? "" : "phasetrace report " + shell_quoted(path_); }

  /// Ahead of its destruction, which the bus puts off if the profiler is disabled from inside a callback.
  void shut_down() noexcept {
    if (plan_ != nullptr)
      engine_->abandon(*plan_);
    adoptions_.reset();
    if (own_session_)
      own_session_->finalize();
  }

private:
  struct adoption_listener {
    sampler& engine;

    void on_adoption(const experimental::adoption_event& sent) const {
      const os::undisturbed host;
      if (!engine.captures.cover(sent.phase, os::process_id(), os::steady_ns()))
        return;
      const status armed = engine.arm_this_thread(*sent.thread);
      if (!armed && !has_warned.exchange(true, std::memory_order_relaxed))
        os::warn({"work that was adopted from \"", sent.name, "\" is not sampled: ", armed.error()});
    }

    static inline std::atomic<bool> has_warned{false};
  };

  /// Tries each for real. That also takes the several milliseconds of the first perf event out of any phase.
  phasetrace::result<os::trigger_kind> choose_trigger(const profiler_settings& settings) const {
    const auto try_out = [](os::trigger_kind kind) {
      constexpr std::uint64_t never = 1'000'000'000'000;
      os::sample_trigger trial;
      const int error = trial.start(kind, never, os::thread_id());
      trial.stop();
      return error;
    };
    if (settings.period_cycles != 0) {
      if (!settings.use_timer && try_out(os::trigger_kind::cycles) == 0)
        return os::trigger_kind::cycles;
      log_.write(profiler_log_level::warn, {"CPU cycles cannot be counted here; sampling by time instead"});
    }
    if (!settings.use_timer && try_out(os::trigger_kind::task_clock) == 0)
      return os::trigger_kind::task_clock;
    if (const int error = try_out(os::trigger_kind::timer))
      return failure{"cannot start a CPU timer: " + std::string{os::describe_error(error)}};
    return os::trigger_kind::timer;
  }

  /// Samples go to every session that is running. If nothing listens for them, this starts one.
  status find_session(const std::string& directory) {
    const std::vector<listener_info> takers = listeners(listener_kind::sample);
    for (const listener_info& each : takers)
      if (path_.empty() && starts_with(each.label, session_label_start))
        path_ = each.label.substr(session_label_start.size());
    if (!takers.empty())
      return {};
    session_options options;
    options.directory = directory;
    path_ = own_session_.emplace(options).path();
    return own_session_->health();
  }

  const profiler_log log_;
  sampler* engine_ = nullptr;
  sampling_plan* plan_ = nullptr;
  std::int64_t longest_ns_ = 0;
  std::optional<session> own_session_;
  std::string path_;
  subscription adoptions_;
  std::atomic<bool> has_cut_{false};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
