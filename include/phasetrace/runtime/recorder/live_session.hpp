// A recorder that is subscribed to the bus and entered in the list of sessions. `session`, autostart and the
// sampler each own a `live_session`.
#pragma once

#include <phasetrace/runtime/bus/install.hpp>
#include <phasetrace/runtime/bus/raw_subscriber.hpp>
#include <phasetrace/runtime/recorder/recorder.hpp>
#include <phasetrace/runtime/recorder/session_list.hpp>
#include <phasetrace/support/pages.hpp>
#include <phasetrace/support/random_id.hpp>

#include <atomic>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Any thread may use it.
class live_session {
public:
  enum class owner { program, environment };

  struct start_outcome {
    /// Null if it could not start. `error` is then an errno value, and there has been a warning.
    live_session* started;
    int error;
  };

  /// Call `close` on the result, or never free it.
  PHASETRACE_DETAIL_COLD static start_outcome start(const recording_settings& settings,
                                                    owner started_by) noexcept {
    const os::undisturbed host;
    const dispatch_table* bus = hosted_bus::install();
    auto* made = bus != nullptr ? create_in_pages<live_session>(settings, tick_clock{bus->clock}) : nullptr;
    int error = made == nullptr ? ENOMEM : made->recorder_.open();
    if (made == nullptr || (error == 0 && !made->join(*bus, started_by)))
      explain_failure_to_start(settings.directory, error = ENOMEM, warn);
    if (made != nullptr && error != 0)
      release(made);
    return {error == 0 ? made : nullptr, error};
  }

  live_session(const recording_settings& settings, tick_clock clock) noexcept
      : plan_{settings}, recorder_{plan_, clock} {
    plan_.is_beside_automatic = session_list::of_process().is_automatic_folder(plan_.folder.c_str());
  }

  PHASETRACE_DETAIL_COLD void close() noexcept {
    finalize();
    session_list::of_process().remove(entry_);
    release(this);
  }

  void set_active(bool active) noexcept { recorder_.set_active(active); }
  bool is_active() const noexcept { return os::load(entry_.listener_id) != 0 && recorder_.is_active(); }

  void finalize() noexcept { stop(os::exchange<std::uint64_t>(entry_.listener_id, 0)); }

  /// Null in a forked child that has recorded nothing.
  const recording* own_recording() const noexcept { return recorder_.own_recording(); }

  /// Empty if there is no file.
  std::string_view path() const noexcept {
    const recording* own = own_recording();
    return own != nullptr ? own->store.path() : std::string_view{};
  }

private:
  static live_session& from(void* self) noexcept { return *static_cast<live_session*>(self); }
  /// Relaxed, as in `std::shared_ptr`: the caller holds a reference, or the lock of the list of sessions.
  static void retain(void* self) noexcept { from(self).references_.fetch_add(1, std::memory_order_relaxed); }

  /// Each decrement releases that holder's accesses, and the last decrement acquires them all. So every use
  /// of the session happens-before its destruction.
  PHASETRACE_DETAIL_COLD static void release(void* self) noexcept {
    if (from(self).references_.fetch_sub(1, std::memory_order_acq_rel) == 1)
      destroy_in_pages(&from(self));
  }

  PHASETRACE_DETAIL_COLD bool join(const dispatch_table& bus, owner started_by) noexcept {
    const fixed_text<path_text::capacity + 8> label{"session", path().empty() ? "" : " ", path()};
    // The bus needs its own reference: if the owner closes the session inside a callback, `unsubscribe` does
    // not wait, and other threads may still be calling the recorder.
    retain(this);
    raw_subscriber<live_session, &live_session::recorder_> listener{*this, label, release};
    listener.spec.is_leaf = 1;
    if (plan_.cpu_time || plan_.memory) {
      listener.take<&recorder::on_measured_begin>(listener_kind::phase_begin);
      listener.take<&recorder::on_measured_end>(listener_kind::phase_end);
    } else {
      listener.take<&recorder::on_phase_begin>(listener_kind::phase_begin);
      listener.take<&recorder::on_phase_end>(listener_kind::phase_end);
      listener.spec.lend = [](void* self, const raw_thread* thread, std::uint32_t version) noexcept {
        return version == cursor_version ? from(self).recorder_.lend(*thread) : nullptr;
      };
    }
    listener.take<&recorder::on_metric>(metric_kind);
    listener.take<&recorder::on_move>(move_kind);
    listener.take<&recorder::on_span>(span_kind);
    listener.take<&recorder::on_event>(listener_kind::event);
    listener.take<&recorder::on_reading<listener_kind::duration>>(listener_kind::duration);
    listener.take<&recorder::on_reading<listener_kind::time_span>>(listener_kind::time_span);
    listener.take<&recorder::on_reading<listener_kind::scalar>>(listener_kind::scalar);

    listener.take<&recorder::on_drop>(listener_kind::drop);
    listener.take<&recorder::on_sample>(listener_kind::sample);
    if ((entry_.listener_id = bus.subscribe(&listener.spec)) == 0)
      return false;
    recorder_.set_listener_id(entry_.listener_id);
    entry_.is_automatic = started_by == owner::environment;
    session_list::of_process().add(entry_);
    return true;
  }

  /// Does nothing if the id is 0.
  PHASETRACE_DETAIL_COLD void stop(std::uint64_t listener_id) const noexcept {
    if (listener_id == 0)
      return;
    dispatcher_if_any()->unsubscribe(listener_id, own_listener_patience_ns);
    if (const recording* own = own_recording())
      own->mark_finished();
  }

  std::atomic<unsigned> references_{1};
  recording_plan plan_;
  raw_session entry_{sizeof entry_,
                     0,
                     nullptr,
                     0,
                     plan_.folder.c_str(),
                     this,
                     [](void* self, int active) noexcept { from(self).set_active(active != 0); },
                     [](void* self) noexcept { return to_raw(from(self).path()); },
                     retain,
                     [](void* self, std::uint64_t listener_id) noexcept {
                       from(self).stop(listener_id);
                       release(self);
                     }};
  recorder recorder_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
