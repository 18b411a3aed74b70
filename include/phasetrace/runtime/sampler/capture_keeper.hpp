// The listener that is the profiler: it decides which phases are captured, and drives the back end.
//
// A capture ends when the bus says that its phase has ended. So an exception, a `longjmp` or the end of the
// thread closes it just as the guard's destructor does.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/listeners/profiler/backend.hpp>
#include <phasetrace/platform/posix/process.hpp>
#include <phasetrace/runtime/bus/profiling_messages.hpp>
#include <phasetrace/runtime/sampler/capture_counts.hpp>
#include <phasetrace/runtime/sampler/profiler_log.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {
inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// `call()` returns a status.
template <class Call>
status failing_on_exception(Call call) {
#ifdef __cpp_exceptions
  try {
    return call();
  } catch (const std::exception& thrown) {
    return failure{thrown.what()};
  } catch (...) {
    return failure{"an unknown exception"};
  }
#else
  return call();
#endif
}

/// Must be created in fresh pages. Any thread may use it once it is open.
class capture_keeper {
public:
  capture_keeper(profiler_setup setup, profiler_log log, capture_counter& counter) noexcept
      : setup_{std::move(setup)}, log_{std::move(log)}, counter_{counter} {}
  capture_keeper(const capture_keeper&) = delete;
  capture_keeper& operator=(const capture_keeper&) = delete;

  /// In a forked child, the places of the parent's other threads may be half written, and are left alone.
  ~capture_keeper() {
    const os::undisturbed host;
    for (place* each : places_) {
      if (each == nullptr || each->process != os::process_id())
        continue;
      if (each->state != stage::idle)
        finish(*each);
      delete each;
    }
  }

  status open(std::shared_ptr<profiler_backend> backend) {
    status outcome = failing_on_exception([&] { return backend->available(setup_); });
    if (outcome)
      backend_ = std::move(backend);
    return outcome;
  }

  /// Once it is open, without failure.
  std::string result_command() const {
    std::string command;
    failing_on_exception([&] {
      command = backend_->result();
      return status{};
    });
    return command;
  }

  void on_profiled_phase(const experimental::profiled_phase_event& sent) {
    const open_phase* outer = dispatcher_if_any()->current_phase();
    place* own = place_for(*sent.thread);
    if (own == nullptr)
      return counter_.add(capture_outcome::failed);
    // The bus may have had no room for the last one's phase.
    if (own->state == stage::awaiting_phase && !own->is_busy)
      finish(*own);
    if (own->state != stage::idle || own->is_busy)
      return ignore(*own, sent.name);
    const std::string_view subject = sent.subject.empty() && outer != nullptr ? outer->subject : sent.subject;
    if (filter_.chooses(sent.name, subject))
      begin(*own, sent.name, subject, outer != nullptr ? outer->depth + 1 : 1);
    else
      count(*own, capture_outcome::filtered);
  }

  void on_phase_begin(const open_phase& phase) {
    place* own = setup_.settings.all_phases ? place_for(*phase.thread) : existing_place(*phase.thread);
    if (own == nullptr || own->is_busy)
      return;
    if (own->state == stage::idle && setup_.settings.all_phases && filter_.chooses(phase.name, phase.subject))
      begin(*own, phase.name, phase.subject, phase.depth);
    if (own->state == stage::awaiting_phase && phase.depth == own->current.depth) {
      own->state = stage::in_phase;
      own->phase_id = phase.id;
    }
  }

  void on_phase_end(const finished_phase& phase) {
    place* own = existing_place(*phase.thread);
    if (own == nullptr || own->is_busy)
      return;
    if (own->state == stage::in_phase
            ? phase.id == own->phase_id
            : own->state == stage::awaiting_phase && phase.depth < own->current.depth)
      finish(*own);
  }

private:
  enum class stage : std::uint8_t { idle, awaiting_phase, in_phase };

  /// One thread's outermost profiled phase.
  struct place {
    capture current;
    std::uint32_t process = 0;
    std::uint64_t phase_id = 0;
    std::uint64_t random_state = 0;
    stage state = stage::idle;
    bool is_started = false;
    /// In the back end, the log or a listener, any of which may have phases of its own.
    bool is_busy = false;
  };

  class busy_scope {
  public:
    explicit busy_scope(place& own) noexcept : own_{own} { own_.is_busy = true; }
    ~busy_scope() { own_.is_busy = false; }
    busy_scope(const busy_scope&) = delete;
    busy_scope& operator=(const busy_scope&) = delete;

  private:
    place& own_;
    const os::undisturbed host_;
  };

  /// A thread has a new serial in a forked child, so the child never stops its parent's capture.
  place* existing_place(const thread_info& thread) const noexcept {
    place* own = places_[thread.index];
    return own != nullptr && own->current.thread.serial == thread.serial ? own : nullptr;
  }

  place* place_for(const thread_info& thread) noexcept {
    if (place* own = existing_place(thread))
      return own;
    const os::undisturbed host;
    place*& own = places_[thread.index];
    if (own == nullptr || own->process != os::process_id())
      own = new (std::nothrow) place;
    if (own != nullptr) {
      own->process = os::process_id();
      own->current.thread = thread;
      own->random_state = os::random_bits();
    }
    return own;
  }

  bool draws_capture(place& own) const noexcept {
    const std::uint64_t bits = hash_pair(++own.random_state, 0x2545F4914F6CDD1DU);
    return static_cast<double>(hash_pair(bits, bits >> 32U) >> 11U) * 0x1p-53 < setup_.settings.fraction;
  }

  /// One that is not drawn, or fails to start, still keeps the phases inside it from opening captures.
  void begin(place& own, std::string_view name, std::string_view subject, std::uint32_t depth) {
    const busy_scope busy{own};
    own.current.phase = name;
    own.current.subject = subject;
    own.current.depth = depth;
    own.state = stage::awaiting_phase;
    if (!draws_capture(own))
      return counter_.add(capture_outcome::filtered);
    if (backend_ == nullptr)
      return counter_.add(capture_outcome::failed);
    own.current.id = counter_.next_id();
    const status started = failing_on_exception([&] { return backend_->start(own.current); });
    own.is_started = static_cast<bool>(started);
    if (!started)
      fail(own, started);
  }

  void finish(place& own) {
    const busy_scope busy{own};
    own.state = stage::idle;
    if (!std::exchange(own.is_started, false))
      return;
    if (const status stopped = failing_on_exception([&] { return backend_->stop(own.current); }); !stopped)
      return fail(own, stopped);
    counter_.add(capture_outcome::succeeded);
  }

  void fail(const place& own, const status& cause) {
    const bool is_first = !has_warned_.exchange(true, std::memory_order_relaxed);
    log_.write(is_first ? profiler_log_level::warn : profiler_log_level::debug,
               {"the capture of \"", own.current.phase, "\" failed: ", cause.error(),
                is_first ? "; further failures are counted" : ""});
    counter_.add(capture_outcome::failed);
  }

  void ignore(place& own, std::string_view name) {
    // What the profiler itself calls is not the user's work, and logging it could go on without end.
    if (own.is_busy)
      return;
    const busy_scope busy{own};
    log_.write(profiler_log_level::debug, {"the profiled phase \"", name, "\" is inside \"",
                                           own.current.phase, "\", and opens no capture"});
    counter_.add(capture_outcome::ignored);
  }

  void count(place& own, capture_outcome outcome) noexcept {
    const busy_scope busy{own};
    counter_.add(outcome);
  }

  const profiler_setup setup_;
  const capture_filter filter_{setup_.settings.filter};
  const profiler_log log_;
  capture_counter& counter_;
  /// Null if it is unavailable.
  std::shared_ptr<profiler_backend> backend_;
  std::atomic<bool> has_warned_{false};
  /// By thread index; each is touched only by the thread that has that index. Null in fresh pages.
  place* places_[limits::threads];
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::PHASETRACE_DETAIL_EXCEPTION_MODE
