// The profile of one request to a compile server, a language server or a JIT.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/read/recording_import.hpp>
#include <phasetrace/analysis/read/recording_timeline.hpp>
#include <phasetrace/listeners/requests/request_listener.hpp>
#include <phasetrace/listeners/requests/request_replay.hpp>
#include <phasetrace/support/result.hpp>

#include <chrono>
#include <cstring>
#include <memory>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// Records the phases that the calling thread, or its running task, begins from now on. It also records work
/// that other threads adopt from those phases, and the counters and bus events of both. It sees nothing of
/// other requests. Up to 131,072 request profiles may be open, beside sessions and other listeners.
///
/// Recording stops at the first `finish` or `save`, or in the destructor. Stop it on the thread, or in the
/// task, that created it. Until then it only appends to a log, so a request profile that is never read costs
/// very little.
///
///     phasetrace::request_profile request;
///     serve();
///     if (request.elapsed() > 200ms) request.save("slow");
class request_profile {
public:
  request_profile() noexcept
      : all_{detail::request_listener::of_module()}, own_{all_ != nullptr ? all_->open() : nullptr} {
    if (all_ != nullptr)
      times_.start_ticks = all_->clock().now();
  }
  request_profile(const request_profile&) = delete;
  request_profile& operator=(const request_profile&) = delete;
  ~request_profile() {
    if (own_ == nullptr)
      return;
    if (!is_stopped_)
      all_->close(*own_);
    all_->give_back(*own_);
  }

  /// The wall time from its start until now, or until it stopped.
  std::chrono::nanoseconds elapsed() const noexcept {
    if (all_ == nullptr)
      return {};
    const detail::tick_clock clock = all_->clock();
    return std::chrono::nanoseconds{
        clock.ns_between(times_.start_ticks, is_stopped_ ? times_.end_ticks : clock.now())};
  }

  /// Stops recording, and returns the profile, with every phase on the timeline. Phases that are still open
  /// are timed up to the stop, and marked incomplete. If the request could not be recorded, the profile is
  /// empty and has a warning.
  profile finish() {
    detail::profile_builder builder;
    if (result<std::string> image = replay({}); !image)
      builder.add_warning(image.error());
    else
      add_image(std::make_shared<const std::string>(std::move(*image)), builder);
    return builder.finish();
  }

  /// Stops recording, and writes a recording in `directory`, which is created if it is missing. Returns the
  /// file's path.
  result<std::string> save(const std::string& directory) {
    return replay(directory.empty() ? "." : directory);
  }

private:
  void stop() noexcept {
    if (std::exchange(is_stopped_, true) || own_ == nullptr)
      return;
    all_->close(*own_);
    const detail::tick_clock clock = all_->clock();
    times_.end_ticks = clock.now();
    times_.ns_per_tick = clock.ns_per_tick(times_.end_ticks);
    times_.start_wall_ns = detail::os::wall_ns() - elapsed().count();
  }

  /// Returns the file's path, or the recording's bytes if `directory` is empty.
  result<std::string> replay(std::string_view directory) {
    stop();
    if (own_ == nullptr)
      return failure{"the request was not recorded: there was no memory, or too many were open at once"};
    const auto made = std::make_unique<const detail::request_replay>(own_->log, times_, directory);
    if (made->error() != 0)
      return detail::explain_failure_to_start(directory, made->error(), detail::failure_saying);
    if (!directory.empty())
      return std::string{made->store().path()};
    std::string text;
    made->store().copy_chunks<true>([&text](std::size_t offset, const void* bytes, std::size_t size) {
      text.resize(std::max(text.size(), offset + size));
      std::memcpy(text.data() + offset, bytes, size);
    });
    return text;
  }

  static void add_image(const std::shared_ptr<const std::string>& image, detail::profile_builder& builder) {
    detail::byte_source source{*image};
    const result<detail::parsed_recording> parsed = detail::parsed_recording::read(source, {}, false);
    if (!parsed)
      return builder.add_warning(parsed.error());
    process_info process = detail::describe_process(*parsed, {});
    process.read_timeline = [image](timeline_visitor& visitor) {
      detail::byte_source again{*image};
      detail::replay_timeline(again, {}, visitor);
    };
    detail::import_recording(*parsed, std::move(process), true, builder);
  }

  detail::request_listener* const all_;
  detail::open_requests::request* const own_;
  detail::request_times times_;
  bool is_stopped_ = false;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
