// The profiler, from being enabled to being disabled.
#pragma once

#include <phasetrace/runtime/bus/install.hpp>
#include <phasetrace/runtime/bus/raw_subscriber.hpp>
#include <phasetrace/runtime/sampler/capture_keeper.hpp>
#include <phasetrace/support/pages.hpp>

#ifdef PHASETRACE_DETAIL_LINUX
#include <phasetrace/runtime/sampler/builtin_backend.hpp>
#include <phasetrace/runtime/sampler/launcher_backend.hpp>
#endif

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline void dispose_of(const raw_backend& backend, const raw_log& log) noexcept {
  if (backend.self != nullptr)
    backend.destroy(backend.self);
  if (log.self != nullptr)
    log.destroy(log.self);
}

/// Must be created in zeroed pages. It is reference-counted and shared with the bus, because other threads
/// may still be calling it after the profiler is disabled from inside a callback.
class PHASETRACE_DETAIL_PER_MODULE enabled_profiler {
public:
  /// Takes ownership of the back end and the log.
  enabled_profiler(const raw_settings& settings, const raw_backend& backend, const raw_log& log,
                   phasetrace_abi_profiler& shared) noexcept
      : settings_{settings}, backend_{backend}, log_{log}, shared_{shared}, keeper_{settings_, backend_, log_,
                                                                                    shared} {}

  /// Returns false if the back end is unavailable. The profiler still subscribes in that case, to count the
  /// captures that fail.
  bool start(const dispatch_table& bus, raw_problem& why) noexcept {
    filter_.append(from_raw(settings_.filter));
    if (filter_.view().size() != settings_.filter.size)
      return fail(why, {"out of memory"});
    settings_.filter = to_raw(filter_.view());

    const fixed_text<255> user = os::user_name();
    const raw_setup setup{sizeof setup, &settings_, to_raw(tag_), to_raw(user)};
    const bool is_available = (backend_.self != nullptr || choose_backend(why)) &&
                              backend_.available(backend_.self, &setup, &why) != 0;
    settings_.directory = {};
    if (is_available) {
      const std::string_view command = from_raw(backend_.result(backend_.self));
      write_log(log_, profiler_log_level::info,
                {"profiling as ", user, " with the tag ", tag_,
                 command.empty() ? "" : "; to open the result: ", command});
    } else {
      dispose_of(std::exchange(backend_, {}), {});
      stop_sampler_ = nullptr;
    }
    return (listen(bus) || fail(why, {"out of memory"})) && is_available;
  }

  /// Unsubscribes, which stops the open captures. If this thread is inside a callback, they may stop later,
  /// when the bus destroys the listener.
  void stop(std::int64_t patience_ns) noexcept {
    dispatcher_if_linked()->unsubscribe(listener_id_, patience_ns);
    stop_sampler();
  }

  /// Stops the sampler now, without waiting for the back end's destruction, which the bus may postpone.
  void stop_sampler() const noexcept {
    if (uses_sampler())
      stop_sampler_(backend_.self);
  }

  bool uses_sampler() const noexcept { return stop_sampler_ != nullptr; }
  const raw_log& log() const noexcept { return log_; }

  void sum_up() const noexcept {
    if (process_ == os::process_id())
      write_log(log_, profiler_log_level::info,
                {"captures with the tag ", tag_, ": ", describe_captures(shared_)});
  }

  /// Each decrement releases that holder's accesses, and the last decrement acquires them all. So every use
  /// of the profiler happens-before its destruction. The increment in `listen` is relaxed, because its caller
  /// already holds a reference.
  PHASETRACE_DETAIL_COLD void release() noexcept {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) != 1)
      return;
    dispose_of(backend_, log_);
    destroy_in_pages(this);
  }

private:
  template <class Backend>
  static void destroy_backend(void* self) noexcept {
    destroy_in_pages(static_cast<Backend*>(self));
  }

  bool choose_backend(raw_problem& why) noexcept {
#ifdef PHASETRACE_DETAIL_LINUX
    if (launcher_backend::is_chosen()) {
      backend_ = to_raw_backend(create_in_pages<launcher_backend>(), destroy_backend<launcher_backend>);
    } else {
      backend_ = to_raw_backend(create_in_pages<builtin_backend>(log_), destroy_backend<builtin_backend>);
      stop_sampler_ = [](void* self) noexcept { static_cast<builtin_backend*>(self)->shut_down(); };
    }
    return backend_.self != nullptr || fail(why, {"out of memory"});
#elif defined(PHASETRACE_DETAIL_WINDOWS)
    return fail(why, {"there is no sampler on Windows"});
#else
    return fail(why, {"the portable mode has no sampler"});
#endif
  }

  bool listen(const dispatch_table& bus) noexcept {
    references_.fetch_add(1, std::memory_order_relaxed);
    raw_subscriber<enabled_profiler, &enabled_profiler::keeper_> listener{
        *this, "profiler", [](void* object) noexcept {
          static_cast<enabled_profiler*>(object)->keeper_.close();
          static_cast<enabled_profiler*>(object)->release();
        }};
    listener.take<&capture_keeper::on_drop>(listener_kind::drop);
    listener.spec.declared_kinds = 0;
    listener.take<&capture_keeper::on_profiled_phase>(listener_kind::profiled_phase);
    listener.take<&capture_keeper::on_phase_begin>(listener_kind::phase_begin);
    listener.take<&capture_keeper::on_phase_end>(listener_kind::phase_end);
    listener.take<&capture_keeper::on_phase_pause>(listener_kind::phase_pause);
    listener.take<&capture_keeper::on_phase_resume>(listener_kind::phase_resume);
    return (listener_id_ = bus.subscribe(&listener.spec)) != 0;
  }

  std::atomic<unsigned> references_{1};
  raw_settings settings_;
  text_buffer filter_;
  raw_backend backend_;
  void (*stop_sampler_)(void* backend) noexcept = nullptr;
  const raw_log log_;
  phasetrace_abi_profiler& shared_;
  const std::uint32_t process_ = os::process_id();
  const fixed_text<319> tag_{os::utc_time_now(), "-", decimal(process_), "-", os::host_name()};
  std::uint64_t listener_id_ = 0;
  capture_keeper keeper_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
