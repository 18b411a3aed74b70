// The limits of the bus, and the names and descriptions of the reasons for a drop.
#pragma once

#include <phasetrace/format/kinds.hpp>

#include <cstddef>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace limits {
/// Nested callbacks on one thread. Anything that is recorded from deeper is dropped.
inline constexpr std::size_t nesting = 8;
/// Nested phases. All deeper phases are timed together as one phase, `(other)`.
inline constexpr std::size_t depth = 256;
/// Distinct phase names in a process, and distinct event names in a thread. Further names become `(other)`.
inline constexpr std::size_t names = 32768;
/// Bytes in a name and in a subject. The rest is cut.
inline constexpr std::size_t name_size = 1024;
inline constexpr std::size_t subject_size = 4096;
/// Attributes on one phase, and bytes in their keys and values together. Further attributes are dropped.
/// Counters may use only half of either limit.
inline constexpr std::size_t phase_attributes = 128;
inline constexpr std::size_t phase_attribute_text = 8192;
/// Threads that use the bus at one time. Whatever further threads record is dropped.
inline constexpr std::size_t threads = 16384;
/// The most that a profiler's `max_stack` may be.
inline constexpr std::size_t stack_frames = 10'000;
} // namespace limits

/// The name or subject that takes the time of whatever is past a limit.
inline constexpr std::string_view other_name = "(other)";

namespace detail {

struct drop_words {
  std::string_view name;
  std::string_view meaning;
};

/// In the order of `drop_reason`.
inline constexpr drop_words words_for_drops[] = {
    {"invalid_time", "negative, reversed or non-finite times"},
    {"nested_too_deep", "messages recorded from too deep inside listeners"},
    {"listener_threw", "calls of a listener that threw"},
    {"subject_threw", "subjects whose code threw"},
    {"depth_limit", "phases past the depth limit, timed together as (other)"},
    {"name_limit", "uses of names past the limit, filed as (other)"},
    {"text_cut", "texts cut to the length limit"},
    {"attribute_limit", "attributes past the limit"},
    {"lost_end", "phases that never ended, closed with their parent or thread"},
    {"misplaced_end",
     "ends of phases that were not open on that thread; fibers and coroutines need a phasetrace::task"},
    {"no_memory", "messages lost because memory ran out"},
    {"subject_limit", "phases whose subject is past the limit, filed as (other)"},
    {"path_limit", "phases whose call path is past the limit, filed as (other)"},
    {"timeline_limit", "timeline entries past the size limit; totals include them"},
    {"write_failed", "entries lost because the recording could not grow"},
    {"non_finite_value", "infinite or NaN values, left out of sums"},
    {"formatter_threw", "values whose formatter threw"},
    {"sample_limit", "samples past the size limit, kept without their stacks"},
    {"in_signal_handler", "phases and messages from a signal handler that had interrupted the library"},
    {"jumped_out", "calls of the library that a signal handler or a listener jumped out of"},
    {"span_limit", "spans past the limit on those open at once"},
    {"uncounted_work", "threads or libraries whose instructions or blocks were not counted"},
    {"request_limit", "messages after a request's log was full"},
};

inline constexpr std::size_t drop_reason_count = sizeof words_for_drops / sizeof words_for_drops[0];

} // namespace detail

constexpr std::string_view name_of(drop_reason reason) noexcept {
  return detail::words_for_drops[static_cast<std::size_t>(reason)].name;
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
