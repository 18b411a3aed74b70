// The listener that is the profiler: it decides which phases are captured, and drives the back end.
//
// A capture ends when the bus says that its phase has ended. So an exception, a `longjmp` or the end of the
// thread closes it just as the guard's destructor does.
#pragma once

#include <phasetrace/runtime/bus/per_thread.hpp>
#include <phasetrace/runtime/sampler/backend.hpp>
#include <phasetrace/runtime/sampler/capture_counter.hpp>
#include <phasetrace/runtime/sampler/profiler_log.hpp>
#include <phasetrace/support/name_filter.hpp>

#include <atomic>
#include <cstdint>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed pages. Any thread may use it.
class PHASETRACE_DETAIL_PER_MODULE capture_keeper {
public:
  /// The arguments must outlive the keeper. `backend.self` is null if the back end is unavailable.
  capture_keeper(const raw_settings& settings, const raw_backend& backend, const raw_log& log,
                 phasetrace_abi_profiler& counts) noexcept
      : settings_{settings}, backend_{backend}, log_{log}, counts_{counts} {}

  /// Stops the captures that are open. Call it only once the bus can deliver no more messages to the keeper.
  void close() noexcept {
    const os::undisturbed host;
    threads_.clear([this](thread_capture& each) { finish(each); });
  }

  void on_profiled_phase(const phasetrace_abi_profiled_phase& sent) noexcept {
    const raw_phase* outer = dispatcher_if_linked()->current_phase();
    thread_capture* own = capture_of(*sent.head.thread);
    if (own == nullptr)
      return count_capture(counts_, capture_outcome::failed);
    // Ignore phases in code that the profiler itself called. They are not the user's work, and logging them
    // could recurse without end.
    if (own->is_busy)
      return;
    // The previous profiled phase was announced but never began, perhaps because the bus had no room for it.
    if (own->state == stage::awaiting_phase)
      finish(*own);
    if (own->state != stage::idle)
      return ignore(*own, from_raw(sent.head.name));
    const raw_text subject = sent.subject.size == 0 && outer != nullptr ? outer->subject : sent.subject;
    if (chooses(sent.head.name, subject))
      return begin(*own, sent.head.name, subject, outer != nullptr ? outer->depth + 1 : 1);
    const busy_scope busy{*own};
    count_capture(counts_, capture_outcome::filtered);
  }

  void on_phase_begin(const raw_phase& phase) noexcept {
    const raw_thread& thread = *phase.head.thread;
    thread_capture* own = settings_.all_phases != 0 ? capture_of(thread) : threads_.find(thread);
    if (own == nullptr || own->is_busy)
      return;
    if (own->state == stage::idle && settings_.all_phases != 0 && chooses(phase.head.name, phase.subject))
      begin(*own, phase.head.name, phase.subject, phase.depth);
    if (own->state == stage::awaiting_phase && phase.depth == own->current.depth) {
      own->state = stage::in_phase;
      own->phase_id = phase.id;
    }
  }

  void on_phase_end(const raw_phase& phase) noexcept {
    thread_capture* own = threads_.find(*phase.head.thread);
    if (own == nullptr || own->is_busy)
      return;
    if (own->state == stage::in_phase
            ? phase.id == own->phase_id
            : own->state == stage::awaiting_phase && phase.depth < own->current.depth)
      finish(*own);
  }

  /// A capture belongs to one thread. So it stops when its task is suspended, and a new capture starts on the
  /// thread that resumes the task.
  void on_phase_pause(const raw_phase& phase) noexcept {
    const thread_capture* own = threads_.find(*phase.head.thread);
    const_cast<raw_phase&>(phase).was_captured =
        own != nullptr && own->state == stage::in_phase && own->phase_id == phase.id;
    on_phase_end(phase);
  }

  void on_phase_resume(const raw_phase& phase) noexcept {
    thread_capture* own = phase.was_captured != 0 ? capture_of(*phase.head.thread) : nullptr;
    if (own != nullptr && !own->is_busy && own->state == stage::idle)
      begin(*own, phase.head.name, phase.subject, phase.depth);
    on_phase_begin(phase);
  }

  /// After a `longjmp`, clear `is_busy`, because the jump may have skipped the destructor of a `busy_scope`.
  void on_drop(const raw_reading& sent) noexcept {
    if (thread_capture* own = threads_.find(*sent.head.thread);
        own != nullptr && sent.value.as.integer == to_raw(drop_reason::jumped_out))
      own->is_busy = false;
  }

private:
  enum class stage : std::uint8_t { idle, awaiting_phase, in_phase };

  /// The state of one thread's outermost profiled phase. A forked child starts with new states, so it never
  /// stops its parent's captures.
  struct thread_capture {
    stage state = stage::idle;
    bool is_started = false;
    /// The thread is inside the back end, the log or a listener, any of which may open phases of its own.
    bool is_busy = false;
    std::uint64_t phase_id = 0;
    std::uint64_t random_state = 0;
    raw_capture current{};
    raw_thread thread{};
    fixed_text<limits::name_size> phase;
    fixed_text<limits::subject_size> subject;
    problem why;
  };

  class busy_scope {
  public:
    explicit busy_scope(thread_capture& own) noexcept : own_{own} { own_.is_busy = true; }
    ~busy_scope() { own_.is_busy = false; }
    busy_scope(const busy_scope&) = delete;
    busy_scope& operator=(const busy_scope&) = delete;

  private:
    thread_capture& own_;
    const os::undisturbed host_;
  };

  thread_capture* capture_of(const raw_thread& thread) noexcept {
    thread_capture* own = threads_.find(thread);
    if (own == nullptr && (own = threads_.take(thread)) != nullptr) {
      const os::undisturbed host;
      own->thread = thread;
      own->random_state = os::random_bits();
    }
    return own;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE bool chooses(raw_text name, raw_text subject) const noexcept {
    return filter_chooses(from_raw(settings_.filter), from_raw(name), from_raw(subject));
  }

  bool draws_capture(thread_capture& own) const noexcept {
    const std::uint64_t bits = hash_pair(++own.random_state, 0x2545F4914F6CDD1DU);
    return static_cast<double>(hash_pair(bits, bits >> 32U) >> 11U) * 0x1p-53 < settings_.fraction;
  }

  /// Even if the random draw skips the capture, or the back end fails to start, the thread leaves the `idle`
  /// stage. So the profiled phases inside this phase open no captures.
  PHASETRACE_DETAIL_OUT_OF_LINE void begin(thread_capture& own, raw_text name, raw_text subject,
                                           std::uint32_t depth) noexcept {
    const busy_scope busy{own};
    own.phase.assign({from_raw(name)});
    own.subject.assign({from_raw(subject)});
    own.current = {sizeof own.current, depth, 0, to_raw(own.phase), to_raw(own.subject), &own.thread};
    own.state = stage::awaiting_phase;
    if (!draws_capture(own))
      return count_capture(counts_, capture_outcome::filtered);
    if (backend_.self == nullptr)
      return count_capture(counts_, capture_outcome::failed);
    own.current.id = os::increment(last_id);
    own.is_started = backend_.start(backend_.self, &own.current, &own.why) != 0;
    if (!own.is_started)
      report_failure(own);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void finish(thread_capture& own) noexcept {
    const busy_scope busy{own};
    own.state = stage::idle;
    if (!std::exchange(own.is_started, false))
      return;
    if (backend_.stop(backend_.self, &own.current, &own.why) == 0)
      return report_failure(own);
    count_capture(counts_, capture_outcome::succeeded);
  }

  PHASETRACE_DETAIL_COLD void report_failure(const thread_capture& own) noexcept {
    const bool is_first = !has_warned_.exchange(true, std::memory_order_relaxed);
    write_log(log_, is_first ? profiler_log_level::warn : profiler_log_level::debug,
              {"the capture of \"", own.phase, "\" failed: ", own.why.view(),
               is_first ? "; further failures are counted" : ""});
    count_capture(counts_, capture_outcome::failed);
  }

  void ignore(thread_capture& own, std::string_view name) noexcept {
    const busy_scope busy{own};
    write_log(log_, profiler_log_level::debug,
              {"the profiled phase \"", name, "\" is inside \"", own.phase, "\", and opens no capture"});
    count_capture(counts_, capture_outcome::ignored);
  }

  static inline std::uint64_t last_id = 0;

  const raw_settings& settings_;
  const raw_backend& backend_;
  const raw_log& log_;
  phasetrace_abi_profiler& counts_;
  /// Relaxed: the exchange only chooses which thread logs the warning.
  std::atomic<bool> has_warned_{false};
  per_thread<thread_capture> threads_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
