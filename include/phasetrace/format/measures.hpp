// The metrics that the library measures itself.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Recordings store these numbers and names: add new ones at the end.
enum class measure : std::uint8_t { none, cpu_time, memory, blocks, instructions };

/// A session measures these two from a phase's beginning to its end, so each includes the inner phases, as
/// the total time does.
inline constexpr std::string_view cpu_time_metric = "cpu_ns", memory_metric = "rss_growth_bytes";

/// These are counters. They are recorded with a prefix, since a compiler may well count "blocks" of its own.
inline constexpr std::string_view blocks_metric = "blocks", instructions_metric = "instructions";
inline constexpr std::string_view recorded_blocks = "phasetrace/blocks",
                                  recorded_instructions = "phasetrace/instructions";

/// The prefix of the scalars that hold the profiler's running counts. Each value is a count so far, so their
/// sum means nothing.
inline constexpr std::string_view capture_count_prefix = "phasetrace/captures/";

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
