// The profiler's messages.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/abi/services.h>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/text_buffer.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

enum class profiler_log_level : std::uint8_t { debug, info, warn, off };

namespace detail {

using raw_log = phasetrace_abi_log;

inline raw_log standard_error_log(profiler_log_level least) noexcept {
  return {sizeof(raw_log), static_cast<std::uint32_t>(least), nullptr, nullptr, nullptr};
}

/// The parts may hold users' text, so control characters are escaped.
PHASETRACE_DETAIL_COLD inline void write_log(const raw_log& log, profiler_log_level level,
                                             text_parts parts) noexcept {
  if (static_cast<std::uint32_t>(level) < log.least_level)
    return;
  if (log.self == nullptr)
    return say(level == profiler_log_level::warn ? "warning: " : "", parts);
  text_buffer line;
  for (const std::string_view part : parts)
    line.append_escaped(part);
  log.write(log.self, static_cast<std::uint32_t>(level), to_raw(line.view()));
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
