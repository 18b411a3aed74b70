// The interface between the profiler and a back end.
#pragma once

#include <phasetrace/listeners/callbacks/messages.hpp>
#include <phasetrace/listeners/profiler/settings.hpp>
#include <phasetrace/support/result.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The settings with which the profiler was enabled, and a tag that identifies this occasion.
struct profiler_setup {
  profiler_settings settings;
  /// Unique: the time, the pid and the host.
  std::string tag;
  std::string user;
};

/// One profiled phase on one thread, from just before it begins until just after it ends.
struct capture {
  /// Counts from 1 in each process.
  std::uint64_t id = 0;
  std::string phase;
  /// The phase's own subject, or else the subject of the nearest enclosing phase that has a subject.
  std::string subject;
  thread_info thread;
  /// The depth of the captured phase: 1 for a root.
  std::uint32_t depth = 0;
};

/// `start` and `stop` are called on the capture's thread, so they may run on several threads at once. If a
/// capture is still open when the profiler is disabled, the thread that disables the profiler calls `stop`.
/// An exception counts as a failure.
class profiler_backend {
public:
  virtual ~profiler_backend() = default;

  /// Called first, each time that the profiler is enabled. If it fails, its message is logged, nothing else
  /// is called, and every capture counts as failed. `setup` is valid until the profiler is disabled.
  virtual status available(const profiler_setup& setup) = 0;
  virtual status start(const capture& begun) = 0;
  /// Called once for each `start` that succeeded.
  virtual status stop(const capture& ended) = 0;
  /// The command that opens the result, for the log. Empty if there is none.
  virtual std::string result() = 0;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
