// The names of the metrics that a session measures itself. Recordings store them, so they must never change.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr std::string_view cpu_time_metric = "cpu_ns", memory_metric = "rss_growth_bytes";

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
