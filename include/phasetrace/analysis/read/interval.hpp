// What a recording gained between two readings of it.
//
// Records are only appended, and counters only grow. So a record has the same index in both readings, and the
// earlier reading's counters can be subtracted from the later reading's.
#pragma once

#include <phasetrace/analysis/read/parsed_recording.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A recording as it was at one instant.
struct recording_reading {
  parsed_recording recording;
  /// In ticks. No record mentions a later time.
  std::uint64_t instant = 0;
};

/// Subtracts `earlier` from one lane's `tables`, which leaves only what happened after `start`. `earlier`
/// holds the same lane's tables as they were at `start`.
class lane_subtraction {
public:
  lane_subtraction(lane_tables& tables, const lane_tables& earlier, std::uint64_t start,
                   std::uint64_t end) noexcept
      : tables_{tables}, earlier_{earlier}, start_{start}, end_{end} {}

  void apply() {
    take(tables_.thread.thinned, earlier_.thread.thinned);
    subtract_each(tables_.series, earlier_.series);
    subtract_each(tables_.metrics, earlier_.metrics);
    subtract_each(tables_.samples, earlier_.samples);
    subtract_each(tables_.sources, earlier_.sources);
    subtract_each(tables_.transfers, earlier_.transfers);
    // Carry and task records hold time from before `start_`.
    tables_.carries.clear();
    tables_.tasks.clear();
    for (std::size_t at = 1; at < tables_.nodes.size(); ++at)
      subtract(tables_.nodes[at], at < earlier_.nodes.size() ? earlier_.nodes[at] : disk::node_record{});
    drop_idle_nodes();
  }

private:
  /// A saturating subtraction, because a live record is not read atomically.
  static void take(std::uint64_t& counter, std::uint64_t taken) noexcept {
    counter -= std::min(counter, taken);
  }
  static bool is_open(const disk::node_record& node) noexcept { return (node.time & 1U) != 0; }

  /// Drops each record for which `subtract` returns false, which means that the record did not change.
  template <class Record>
  static void subtract_each(std::vector<Record>& records, const std::vector<Record>& earlier) {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < records.size(); ++at)
      if (at >= earlier.size() || subtract(records[at], earlier[at]))
        records[kept++] = records[at];
    records.resize(kept);
  }

  /// The minimum and maximum remain those of the whole recording, unless there is exactly one new value.
  static bool subtract(disk::series_record& series, const disk::series_record& earlier) noexcept {
    disk::number_summary& values = series.values;
    take(series.count, earlier.count);
    take(values.integer_count, earlier.values.integer_count);
    take(values.real_count, earlier.values.real_count);
    values.integer_sum -= earlier.values.integer_sum;
    values.real_sum = bits_of(double_from(values.real_sum) - double_from(earlier.values.real_sum));
    if (values.integer_count == 1)
      values.integer_min = values.integer_max = values.integer_sum;
    if (values.real_count == 1)
      values.real_min = values.real_max = values.real_sum;
    return series.count != 0 || values.integer_count != 0 || values.real_count != 0;
  }

  static bool subtract(disk::sample_record& sample, const disk::sample_record& earlier) noexcept {
    take(sample.count, earlier.count);
    take(sample.cpu_ns, earlier.cpu_ns);
    return sample.count != 0;
  }

  static bool subtract(disk::source_record& source, const disk::source_record& earlier) noexcept {
    take(source.samples, earlier.samples);
    take(source.thread_cpu_ns, earlier.thread_cpu_ns);
    take(source.truncated, earlier.truncated);
    take(source.lost, earlier.lost);
    return source.samples != 0;
  }

  static bool subtract(disk::transfer_record& moved, const disk::transfer_record& earlier) noexcept {
    for (const auto counter :
         {&disk::transfer_record::count, &disk::transfer_record::ticks, &disk::transfer_record::inner_ticks,
          &disk::transfer_record::from_size, &disk::transfer_record::to_size})
      take(moved.*counter, earlier.*counter);
    take(moved.inner_usage[0], earlier.inner_usage[0]);
    take(moved.inner_usage[1], earlier.inner_usage[1]);
    return moved.count != 0;
  }

  static bool is_real(const disk::metric_record& metric) noexcept {
    return metric.value_type == static_cast<std::uint32_t>(value_type::real);
  }

  static bool subtract(disk::metric_record& metric, const disk::metric_record& earlier) noexcept {
    if (metric.instant == earlier.instant && metric.value == earlier.value)
      return false;
    if (metric.header.flags == static_cast<std::uint8_t>(attribute_role::property))
      return true;
    metric.value = is_real(metric) ? bits_of(double_from(metric.value) - double_from(earlier.value))
                                   : metric.value - earlier.value;
    return true;
  }

  /// Returns the ticks of the node's ended calls, plus the ticks that its open call had run by `start_`.
  std::uint64_t ticks_at_start(const disk::node_record& node) const noexcept {
    return (node.time >> 1U) + (is_open(node) && node.instant < start_ ? start_ - node.instant : 0);
  }

  /// If a call was open at `start_`, its count and its time up to `start_` belong to the earlier reading.
  void subtract(disk::node_record& node, const disk::node_record& earlier) const noexcept {
    std::uint64_t ticks = ticks_at_start(node);
    take(ticks, ticks_at_start(earlier));
    if (is_open(node))
      node.instant = std::max(node.instant, start_);
    node.time = ticks << 1U | (node.time & 1U);
    take(node.count, earlier.count);
    take(node.size_sum, earlier.size_sum);
  }

  /// Keeps only the nodes in which something happened, and their ancestors. This renumbers the nodes.
  void drop_idle_nodes() {
    std::vector<disk::node_record>& nodes = tables_.nodes;
    std::vector<bool> is_kept(nodes.size());
    for (const disk::metric_record& each : tables_.metrics)
      is_kept[each.node] = true;
    for (const disk::transfer_record& each : tables_.transfers)
      is_kept[each.from] = is_kept[each.to] = true;
    for (std::size_t at = nodes.size() - 1; at != 0; --at) {
      const disk::node_record& node = nodes[at];
      if (is_kept[at] || node.count != 0 || node.time > 1 || (is_open(node) && end_ > start_))
        is_kept[at] = is_kept[node.parent] = true;
    }
    std::vector<std::uint32_t> numbers(nodes.size());
    std::uint32_t kept = 1;
    for (std::size_t at = 1; at < nodes.size(); ++at) {
      if (!is_kept[at])
        continue;
      nodes[at].parent = numbers[nodes[at].parent];
      nodes[kept] = nodes[at];
      numbers[at] = kept++;
    }
    nodes.resize(kept);
    for (disk::metric_record& each : tables_.metrics)
      each.node = numbers[each.node];
    for (disk::transfer_record& each : tables_.transfers) {
      each.from = numbers[each.from];
      each.to = numbers[each.to];
    }
  }

  lane_tables& tables_;
  const lane_tables& earlier_;
  const std::uint64_t start_, end_;
};

/// Times in the result are still relative to the recording's origin.
inline parsed_recording gained_between(const recording_reading& earlier, const recording_reading& later) {
  parsed_recording gained = later.recording;
  for (std::size_t reason = 0; reason < std::size(gained.header.drops); ++reason)
    gained.header.drops[reason] -= earlier.recording.header.drops[reason];
  for (const auto& [number, lane] : earlier.recording.lanes)
    lane_subtraction{gained.lanes[number].tables, lane.tables, earlier.instant, later.instant}.apply();
  return gained;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
