// Turning on the profiler, which captures the native stacks of profiled phases.
//
// A process has one profiler. Any thread may call these functions at any time, inside a phase too.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/listeners/call_log/fork_gate.hpp>
#include <phasetrace/listeners/call_log/spdlog.hpp>
#include <phasetrace/listeners/profiler/backend_adapter.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/runtime/sampler/profiler_switch.hpp>
#include <phasetrace/session.hpp>

#include <memory>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct capture_counts {
  /// The back end started and stopped.
  std::uint64_t succeeded = 0;
  /// The back end was unavailable, or could not start or stop.
  std::uint64_t failed = 0;
  /// The thread was inside another profiled phase.
  std::uint64_t ignored = 0;
  /// The setting `filter` or `fraction` excluded the phase.
  std::uint64_t filtered = 0;
};

struct profiler_options : profiler_settings {
  profiler_options() = default;
  profiler_options(profiler_settings settings) : profiler_settings{std::move(settings)} {}

  /// Null for the built-in sampler, or for the back end that `phasetrace run --backend` chose. The profiler
  /// shares ownership of the back end until it is disabled.
  std::shared_ptr<profiler_backend> backend;
  /// The logger keeps its own sinks and level. Null for standard error.
  std::shared_ptr<spdlog::logger> logger;
  /// The lowest level that is printed on standard error. It is used only when there is no logger.
  profiler_log_level log_level = profiler_log_level::info;
};

namespace detail { inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

struct profiler_logger {
  std::shared_ptr<spdlog::logger> logger;

  static void write(void* self, std::uint32_t level, raw_text line) noexcept {
    constexpr spdlog::level::level_enum levels[] = {spdlog::level::debug, spdlog::level::info,
                                                    spdlog::level::warn};
    const fork_gate::passage gate;
    PHASETRACE_DETAIL_TRY {
      if (gate.is_let_in())
        static_cast<profiler_logger*>(self)->logger->log(levels[level],
                                                         spdlog::string_view_t{line.data, line.size});
    }
    PHASETRACE_DETAIL_CATCH_ALL {} // The line is lost; spdlog has called the logger's error handler.
  }
};

template <class Object>
void delete_object(void* object) noexcept {
  delete static_cast<Object*>(object);
}

}} // namespace detail::PHASETRACE_DETAIL_EXCEPTION_MODE

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// Captures the profiled phases that begin from now on. It logs the tag, and the command that opens the
/// result. If the profiler is already on, nothing changes.
///
/// It fails, and logs why, if a setting is out of range or the back end is unavailable. With an unavailable
/// back end, captures count as failed until the profiler is disabled or enabled again.
inline status enable_profiler(const profiler_options& options = {}) {
  detail::pin_this_module();
  auto adapter = options.backend ? std::make_unique<detail::backend_adapter>(options.backend) : nullptr;
  detail::raw_log log = detail::standard_error_log(options.log_level);
  if (options.logger) {
    detail::fork_gate::install();
    log = {sizeof log, 0, new detail::profiler_logger{options.logger}, detail::profiler_logger::write,
           detail::delete_object<detail::profiler_logger>};
  }
  const detail::raw_backend backend =
      detail::to_raw_backend(adapter.release(), detail::delete_object<detail::backend_adapter>);
  const detail::raw_settings settings = detail::to_raw(options);
  detail::problem why;
  if (detail::profiler_switch::of_process().enable(&settings, &backend, &log, &why) == 0)
    return failure{std::string{why.view()}};
  return {};
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

/// Stops the captures that are open, and logs the counts. The captured phases stay open. It waits for other
/// threads as `subscription::reset` does.
inline void disable_profiler() { detail::profiler_switch::of_process().disable(); }

/// Whether the profiler is on, with a back end that is available.
inline bool is_profiler_enabled() noexcept {
  return detail::os::load(detail::profiler_switch::of_process().is_running) != 0;
}

/// The counts since the process began, or since the last `reset_profiler`. Each new count is also published
/// as the scalar `phasetrace/captures/NAME`.
inline capture_counts profiler_stats() noexcept {
  const auto count = [](std::size_t outcome) {
    return detail::os::load(detail::profiler_switch::of_process().counts[outcome]);
  };
  return {count(0), count(1), count(2), count(3)};
}

/// Disables the profiler, and sets its counts to zero.
inline void reset_profiler() {
  disable_profiler();
  for (std::uint64_t& count : detail::profiler_switch::of_process().counts)
    detail::os::store(count, 0U);
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
