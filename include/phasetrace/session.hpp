// Recording a process's phases and bus events, to a file or in memory.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/read/snapshots.hpp>
#include <phasetrace/listeners.hpp>
#include <phasetrace/runtime/recorder/options.hpp>
#include <phasetrace/runtime/recorder/recorder.hpp>
#include <phasetrace/runtime/recorder/session_list.hpp>
#include <phasetrace/runtime/recorder/usage_recorder.hpp>
#include <phasetrace/support/result.hpp>

#include <memory>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {
class PHASETRACE_DETAIL_PER_MODULE autostart;
} // namespace detail

/// Records exactly the phases that begin while it is active, and the bus events of that time, on all threads.
///
/// Its recording is valid at every instant, so nothing is lost if the process dies. If it cannot record, it
/// warns once and does nothing. Any thread may call any member at any time, inside a phase or a listener too.
/// In a forked child it goes on in a recording of the child's own.
class session {
public:
  explicit session(session_options options = {}) : session{std::move(options), owner::program} {}

  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session() {
    finalize();
    detail::session_list::of_process().remove(entry_);
  }

  /// These do nothing once it is finalized. A phase that began while it was active is recorded to its end.
  void activate() noexcept { set_active(true); }
  void deactivate() noexcept { set_active(false); }
  bool is_active() const noexcept { return entry_.listener_id != 0 && recorder_->is_active(); }

  /// Stops for good, and marks the recording finished. Phases that are still open count up to now, as
  /// incomplete. A program that leaves through `_exit` calls this first, or is reported as having died.
  void finalize() noexcept { entry_.control.finalize(entry_.listener_id.exchange(0)); }

  /// The totals of `range`. It has no timeline: for that, read `path()`. The file keeps everything.
  ///
  /// A call that spans two ranges is counted in the first, its time is split between them, and its metrics
  /// are in the second. A series' least and greatest value may be from an earlier range.
  profile snapshot(snapshot_range range = snapshot_range::so_far) const {
    const detail::recording* own = own_recording();
    return own != nullptr ? snapshots_.take(*own, range) : detail::profile_builder{}.finish();
  }

  /// This process's recording. Empty if there is no file.
  std::string path() const {
    return own_recording() != nullptr ? own_recording()->store.path() : std::string{};
  }

  /// Fails if the recording could not be started, or could not grow.
  status health() const {
    const detail::recording* own = own_recording();
    if (own == nullptr || own->store.error() == 0)
      return opened_;
    return failure{"cannot extend the recording" + (path().empty() ? "" : ' ' + path()) + ": " +
                   std::string{detail::os::describe_error(own->store.error())}};
  }

private:
  friend class detail::autostart;

  enum class owner { program, environment };

  session(session_options given, owner started_by) {
    const detail::os::undisturbed host;
    const detail::recording_options options = completed(std::move(given));
    opened_ = options.cpu_time || options.memory ? start<detail::usage_recorder>(options)
                                                 : start<detail::recorder>(options);
    if (opened_ && started_by == owner::program)
      detail::session_list::of_process().add(entry_);
    else if (opened_)
      detail::session_list::of_process().set_automatic_folder(options.directory);
  }

  template <class Recorder>
  status start(const detail::recording_options& options) {
    const detail::dispatch_table* bus = detail::hosted_bus::install();
    auto* created = bus != nullptr ? detail::os::create_in_pages<Recorder>(options, bus->clock()) : nullptr;
    if (created == nullptr)
      return out_of_memory();
    const std::shared_ptr<Recorder> shared{created, detail::os::destroy_in_pages<Recorder>};
    recorder_ = shared;
    if (status outcome = recorder_->open(); !outcome)
      return outcome;
    listener_options listening;
    const std::string label = path().empty() ? "session" : std::string{detail::session_label_start} + path();
    listening.label = label;
    listening.include_phases = false;
    subscription subscribed = subscribe(shared, listening);
    entry_.control = {recorder_, set_recorder_active, mark_recorder_finished};
    entry_.listener_id = subscribed.id();
    subscribed.detach();
    return entry_.listener_id != 0 ? status{} : out_of_memory();
  }

  static failure out_of_memory() {
    failure failed = detail::no_memory_to_record();
    detail::os::warn({failed.message});
    return failed;
  }

  static detail::recording_options completed(session_options given) {
    detail::recording_options options{std::move(given)};
    options.is_beside_automatic = detail::session_list::of_process().is_automatic_folder(options.directory);
    // The host may change its working folder, and the file is opened by name each time that it grows.
    if (!options.directory.empty())
      options.directory = detail::os::absolute_path(options.directory);
    if (options.run_id.empty())
      options.run_id = detail::text_setting("PHASETRACE_RUN_ID");
    if (options.run_id.empty())
      options.run_id = detail::os::random_id(16);
    return options;
  }

  const detail::recording* own_recording() const noexcept {
    return recorder_ ? recorder_->own_recording() : nullptr;
  }

  void set_active(bool active) noexcept {
    if (recorder_)
      recorder_->set_active(active);
  }

  void mark_finished() const noexcept {
    if (recorder_)
      mark_recorder_finished(recorder_.get());
  }

  static void set_recorder_active(void* recorder, bool active) noexcept {
    static_cast<detail::recorder*>(recorder)->set_active(active);
  }

  static void mark_recorder_finished(void* recorder) noexcept {
    if (const detail::recording* own = static_cast<detail::recorder*>(recorder)->own_recording())
      own->mark_finished();
  }

  /// Shared with the bus, which may still be calling it if this object dies inside a callback.
  std::shared_ptr<detail::recorder> recorder_;
  detail::session_entry entry_;
  mutable detail::snapshot_taker snapshots_;
  status opened_;
};

/// As the members, for every session that the program or any of its plugins has made. They leave alone the
/// session that `autostart.hpp` started, which belongs to whoever launched the program.
inline void activate_sessions() noexcept { detail::session_list::of_process().set_active(true); }
inline void deactivate_sessions() noexcept { detail::session_list::of_process().set_active(false); }
inline void finalize_sessions() noexcept { detail::session_list::of_process().finalize(); }

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
