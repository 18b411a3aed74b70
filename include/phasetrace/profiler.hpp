// Turning on the profiler, which captures the native stacks of profiled phases.
//
// A process has one profiler. Any thread may call these functions at any time, inside a phase too.
#pragma once

#include <phasetrace/listeners/call_log/fork_gate.hpp>
#include <phasetrace/listeners/call_log/spdlog.hpp>
#include <phasetrace/profiled_phase.hpp>
#include <phasetrace/runtime/sampler/profiler_switch.hpp>

#include <memory>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct profiler_options : profiler_settings {
  profiler_options() = default;
  profiler_options(profiler_settings settings) : profiler_settings{std::move(settings)} {}

  /// Null for the built-in sampler, or for what `phasetrace run --backend` chose. The profiler shares it
  /// until it is disabled.
  std::shared_ptr<profiler_backend> backend;
  /// It keeps its sinks and level. Null for standard error.
  std::shared_ptr<spdlog::logger> logger;
  /// The least level that goes to standard error, when there is no logger.
  profiler_log_level log_level = profiler_log_level::info;
};

namespace detail { inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

inline profiler_log log_for(const profiler_options& options) {
  if (options.logger == nullptr)
    return {options.log_level, {}};
  fork_gate::install();
  return {profiler_log_level::debug,
          [logger = options.logger](profiler_log_level level, const std::string& line) {
            constexpr spdlog::level::level_enum levels[] = {spdlog::level::debug, spdlog::level::info,
                                                            spdlog::level::warn};
            const fork_gate::passage gate;
            PHASETRACE_DETAIL_TRY {
              if (gate.is_let_in())
                logger->log(levels[static_cast<std::size_t>(level)], spdlog::string_view_t{line});
            }
            PHASETRACE_DETAIL_CATCH_ALL {} // The line is lost; spdlog has called the logger's error handler.
          }};
}

}} // namespace detail::PHASETRACE_DETAIL_EXCEPTION_MODE

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// Profiled phases that begin from now on are captured. It logs the tag, and the command that opens the
/// result. If the profiler is on already, nothing changes.
///
/// It fails, and logs why, if a setting is out of range or the back end is unavailable. In the second case
/// captures count as failed until it is disabled, or enabled again.
inline status enable_profiler(const profiler_options& options = {}) {
  detail::os::pin_this_module();
  return detail::profiler_switch::of_process().enable(options, options.backend, detail::log_for(options));
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

/// Stops the captures that are open, and logs the counts. Their phases go on. It waits as
/// `subscription::reset` does.
inline void disable_profiler() { detail::profiler_switch::of_process().disable(); }

/// Whether it is on, with a back end that is available.
inline bool is_profiler_enabled() noexcept { return detail::profiler_switch::of_process().is_running(); }

/// Since the process began, or since the last reset. Each new count is also published as the scalar
/// `phasetrace/captures/NAME`.
inline capture_counts profiler_stats() noexcept {
  return detail::profiler_switch::of_process().counter.read();
}

/// Disables the profiler, and sets its counts to zero.
inline void reset_profiler() {
  disable_profiler();
  detail::profiler_switch::of_process().counter.reset();
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
