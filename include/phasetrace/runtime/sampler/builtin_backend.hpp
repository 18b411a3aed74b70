// The back end that needs nothing installed: the sampler, with a session to keep its samples.
#pragma once

#include <phasetrace/runtime/recorder/live_session.hpp>
#include <phasetrace/runtime/sampler/backend.hpp>
#include <phasetrace/runtime/sampler/profiler_log.hpp>
#include <phasetrace/runtime/sampler/sampler.hpp>
#include <phasetrace/runtime/sampler/thread_scout.hpp>
#include <phasetrace/support/shell.hpp>

#include <atomic>
#include <cstdint>
#include <new>
#include <optional>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A new object is created each time that the profiler is enabled.
class PHASETRACE_DETAIL_PER_MODULE builtin_backend {
public:
  /// `log` must outlive the back end.
  explicit builtin_backend(const raw_log& log) noexcept : log_{log} {}
  builtin_backend(const builtin_backend&) = delete;
  builtin_backend& operator=(const builtin_backend&) = delete;
  ~builtin_backend() {
    shut_down();
    if (own_session_ != nullptr)
      own_session_->close();
  }

  PHASETRACE_DETAIL_COLD bool available(const raw_setup& setup, raw_problem& why) noexcept {
    if (!os::can_walk_stacks)
      return fail(why, {"the sampler walks only x86-64 stacks"});
    if ((engine_ = sampler::of_process()) == nullptr)
      return fail(why, {"out of memory"});
    const std::optional<os::trigger_kind> kind = choose_trigger(*setup.settings, why);
    if (!kind || !find_session(from_raw(setup.settings->directory), why))
      return false;
    if (!engine_->can_walk_program())
      write_log(log_, profiler_log_level::warn,
                {"this program has no .eh_frame_hdr, so its stacks are cut short; link it with "
                 "-Wl,--eh-frame-hdr"});

    longest_ns_ = static_cast<std::int64_t>(setup.settings->max_seconds * 1e9);
    raw_subscriber<sampler> listener{*engine_, "sampler", [](void*) noexcept {}};
    listener.take<&sampler::on_adoption>(listener_kind::adoption);
    adoptions_ = dispatcher_if_linked()->subscribe(&listener.spec);
    void* memory = adoptions_ != 0 ? os::allocate(sizeof(sampling_plan)) : nullptr;
    if (memory == nullptr)
      return fail(why, {"out of memory"});
    engine_->follow(*(plan_ = new (memory) sampling_plan{setup, *kind}));
    return true;
  }

  bool start(const raw_capture& begun, raw_problem& why) noexcept {
    if (!listening(bit_of(listener_kind::sample)))
      return fail(why, {"the session that took the samples has ended"});
    const dispatch_table& bus = *dispatcher_if_linked();
    // Find the captured phase, if it is already open. With `all_phases` it has just begun. In a resumed task
    // it may also have inner phases open.
    const raw_phase* phase = bus.current_phase();
    while (phase != nullptr && phase->depth > begun.depth)
      phase = phase->parent;
    const std::uint64_t since =
        phase != nullptr && phase->depth == begun.depth ? phase->start_ticks : tick_clock{bus.clock}.now();
    if (!engine_->captures.add(*begun.thread, since, os::steady_ns() + longest_ns_))
      return fail(why, {"out of memory"});
    const bool is_armed = engine_->arm_this_thread(*begun.thread, why) &&
                          (!plan_->all_threads || thread_scout::send(*engine_) ||
                           fail(why, {"cannot start the thread that looks for the others"}));
    if (!is_armed)
      engine_->captures.remove(*begun.thread);
    return is_armed;
  }

  bool stop(const raw_capture& ended, raw_problem& /*why*/) noexcept {
    if (engine_->captures.remove(*ended.thread) < os::steady_ns() &&
        !has_cut_.exchange(true, std::memory_order_relaxed))
      write_log(log_, profiler_log_level::warn,
                {"the capture of \"", from_raw(ended.phase),
                 "\" outlasted the longest allowed, and only its start was sampled"});
    return true;
  }

  std::string_view result() noexcept {
    command_.clear();
    if (!path_.empty()) {
      command_.append({"phasetrace report "});
      quote_for_shell(path_, [this](std::string_view piece) { command_.append({piece}); });
    }
    return command_;
  }

  PHASETRACE_DETAIL_COLD void shut_down() noexcept {
    if (plan_ != nullptr)
      engine_->abandon(*plan_);
    dispatcher_if_linked()->unsubscribe(os::exchange<std::uint64_t>(adoptions_, 0), own_listener_patience_ns);
    if (own_session_ != nullptr)
      own_session_->finalize();
  }

private:
  /// Starts and stops each candidate trigger, to see which works. That also pays the several milliseconds of
  /// the process's first perf event here, and not inside a phase.
  std::optional<os::trigger_kind> choose_trigger(const raw_settings& settings,
                                                 raw_problem& why) const noexcept {
    const auto try_out = [](os::trigger_kind kind) {
      constexpr std::uint64_t never = 1'000'000'000'000;
      os::sample_trigger trial;
      const int error = trial.start(kind, never, os::thread_id());
      trial.stop();
      return error;
    };
    if (settings.period_cycles != 0) {
      if (settings.use_timer == 0 && try_out(os::trigger_kind::cycles) == 0)
        return os::trigger_kind::cycles;
      write_log(log_, profiler_log_level::warn,
                {"CPU cycles cannot be counted here; sampling by time instead"});
    }
    if (settings.use_timer == 0 && try_out(os::trigger_kind::task_clock) == 0)
      return os::trigger_kind::task_clock;
    const int error = try_out(os::trigger_kind::timer);
    if (error == 0)
      return os::trigger_kind::timer;
    fail(why, {"cannot start a CPU timer: ", os::describe_error(error)});
    return std::nullopt;
  }

  /// Samples go to every running session. If nothing listens for samples, this function starts a session.
  bool find_session(std::string_view directory, raw_problem& why) noexcept {
    if (!listening(bit_of(listener_kind::sample))) {
      recording_settings settings;
      settings.directory = directory;
      const live_session::start_outcome outcome = live_session::start(settings, live_session::owner::program);
      if ((own_session_ = outcome.started) == nullptr) {
        why.is_reported = 1;
        explain_failure_to_start(utf8_prefix(directory, sizeof why.text / 2), outcome.error,
                                 [&why](text_parts parts) { fail(why, parts); });
        return false;
      }
    }
    session_list::of_process().find_path(path_);
    return true;
  }

  const raw_log& log_;
  sampler* engine_ = nullptr;
  sampling_plan* plan_ = nullptr;
  std::int64_t longest_ns_ = 0;
  live_session* own_session_ = nullptr;
  std::uint64_t adoptions_ = 0;
  /// Relaxed: the exchange only chooses which thread logs the warning.
  std::atomic<bool> has_cut_{false};
  path_text path_;
  fixed_text<2 * path_text::capacity> command_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
