// The profiler's messages. It needs no spdlog, so that the LLVM plugin can sample too.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/support/utf8.hpp>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

enum class profiler_log_level : std::uint8_t { debug, info, warn, off };

namespace detail {

struct profiler_log {
  profiler_log_level least = profiler_log_level::info;
  /// Throws nothing. If empty, lines go to standard error.
  std::function<void(profiler_log_level, const std::string&)> sink;

  /// The parts may hold users' text.
  void write(profiler_log_level level, std::initializer_list<std::string_view> parts) const {
    if (level < least)
      return;
    std::string line;
    for (const std::string_view part : parts)
      escape_for_terminal(part, [&line](std::string_view piece) { line += piece; });
    if (sink)
      return sink(level, line);
    os::write_harmlessly(os::standard_error,
                         (level == profiler_log_level::warn ? "phasetrace: warning: " : "phasetrace: ") +
                             line + '\n');
  }
};

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
