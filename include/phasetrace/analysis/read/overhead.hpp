// Estimating the time that a process spent on being recorded.
#pragma once

#include <phasetrace/analysis/read/parsed_recording.hpp>
#include <phasetrace/format/measures.hpp>
#include <phasetrace/support/parse.hpp>

#include <algorithm>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The estimate is based on the costs of a clock read and of a system call, which the process measured.
/// Returns 0 if the recording does not contain these costs.
inline std::int64_t estimate_overhead_ns(const parsed_recording& recording) {
  // In the benchmark, a recorded phase costs 1.1 to 4 times as much as its two clock reads.
  constexpr double reads_per_call = 4, system_calls_for_cpu_time = 2, system_calls_for_memory = 4;
  double clock_read_ps = 0, system_call_ps = 0;
  for (const auto& [tag, text] : recording.fields) {
    if (tag == disk::process_field::clock_read_ps)
      clock_read_ps = parse_number(text).value_or(0);
    if (tag == disk::process_field::system_call_ps)
      system_call_ps = parse_number(text).value_or(0);
  }
  double calls = 0, system_calls = 0;
  for (const auto& [number, lane] : recording.lanes) {
    const lane_tables& tables = lane.tables;
    for (const disk::node_record& node : tables.nodes)
      calls += static_cast<double>(node.count);
    for (const disk::series_record& series : tables.series)
      calls += static_cast<double>(series.count);
    for (const disk::metric_record& each : tables.metrics)
      if (const measure which = tables.measure_of(each); which != measure::none)
        system_calls += static_cast<double>(tables.nodes[each.node].count) *
                        (which == measure::cpu_time ? system_calls_for_cpu_time : system_calls_for_memory);
  }
  const double ps = calls * reads_per_call * clock_read_ps + system_calls * system_call_ps;
  return static_cast<std::int64_t>(std::min(1e18, ps / 1e3));
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
