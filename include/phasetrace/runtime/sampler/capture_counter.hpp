// Counting the outcomes of a process's profiled phases.
#pragma once

#include <phasetrace/abi/publish.hpp>
#include <phasetrace/abi/services.h>
#include <phasetrace/format/measures.hpp>
#include <phasetrace/support/fixed_text.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The members of `capture_counts`.
enum class capture_outcome : std::uint8_t { succeeded, failed, ignored, filtered };

inline constexpr std::string_view outcome_names[] = {"succeeded", "failed", "ignored", "filtered"};

/// Counts an outcome, and publishes the new count as a scalar. Any thread may call it.
PHASETRACE_DETAIL_OUT_OF_LINE inline void count_capture(phasetrace_abi_profiler& profiler,
                                                        capture_outcome outcome) noexcept {
  const auto at = static_cast<std::size_t>(outcome);
  const short_text name{capture_count_prefix, outcome_names[at]};
  publish_reading(listener_kind::scalar, name, os::increment(profiler.counts[at]));
}

/// "3 succeeded, 0 failed, 1 ignored, 0 filtered"
inline fixed_text<159> describe_captures(const phasetrace_abi_profiler& profiler) noexcept {
  fixed_text<159> text;
  for (std::size_t at = 0; at < std::size(outcome_names); ++at)
    text.append({at == 0 ? "" : ", ", decimal(os::load(profiler.counts[at])), " ", outcome_names[at]});
  return text;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
