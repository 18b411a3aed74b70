// Adding a recording's samples to a profile.
#pragma once

#include <phasetrace/analysis/model/builder.hpp>
#include <phasetrace/analysis/read/parsed_recording.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class sample_import {
public:
  sample_import(const lane_tables& tables, text_pool& pool, sample_merger& merger) noexcept
      : tables_{tables}, pool_{pool}, merger_{merger} {}

  void run() {
    std::vector<std::uint32_t> nodes{0};
    for (std::size_t at = 1; at < tables_.frames.size(); ++at)
      nodes.push_back(add_frame(nodes[tables_.frames[at].parent], tables_.frames[at]));
    for (const disk::sample_record& each : tables_.samples)
      if (each.count != 0)
        merger_.add_samples(nodes[each.frame], pool_.intern_subject(tables_.texts[each.subject]),
                            plausible(each.count), time_of(each.cpu_ns));
    for (const disk::source_record& each : tables_.sources)
      if (each.samples != 0)
        merger_.add_source({text(each.tag), text(each.user), text(each.trigger),
                            double_from(each.requested_hz), plausible(each.samples),
                            time_of(each.thread_cpu_ns), plausible(each.truncated), plausible(each.lost)});
  }

private:
  /// Counters have no checksum, so a damaged counter may hold any value. Clamping keeps sums from
  /// overflowing.
  static std::uint64_t plausible(std::uint64_t count) noexcept {
    return std::min(count, std::uint64_t{1} << 36U);
  }
  static std::int64_t time_of(std::uint64_t ns) noexcept {
    return static_cast<std::int64_t>(std::min(ns, std::uint64_t{1} << 56U));
  }

  std::string_view text(std::uint32_t number) { return pool_[pool_.intern(tables_.texts[number])]; }

  std::uint32_t add_frame(std::uint32_t parent, const disk::frame_record& frame) {
    const auto kind = static_cast<disk::frame_kind>(frame.header.flags);
    if (kind == disk::frame_kind::phase)
      return merger_.add_named(parent, text(frame.place), true);
    if (kind == disk::frame_kind::truncated || frame.place == 0)
      return merger_.add_named(
          parent, pool_[pool_.intern(kind == disk::frame_kind::truncated ? "(truncated)" : unknown_code)],
          false);
    sample_merger::module_steps*& steps = modules_[frame.place];
    if (steps == nullptr) {
      const disk::module_record& stored = tables_.modules[frame.place];
      steps = &merger_.module_for({tables_.texts[stored.path], tables_.texts[stored.build_id],
                                   stored.build_id == disk::no_text ? stored.stamp : 0});
    }
    return merger_.add_address(parent, *steps, frame.address);
  }

  const lane_tables& tables_;
  text_pool& pool_;
  sample_merger& merger_;
  /// Indexed by module number. An entry is null until it is first needed.
  std::vector<sample_merger::module_steps*> modules_{tables_.modules.size()};
};

inline void import_samples(const parsed_recording& recording, profile_builder& builder) {
  for (const auto& [number, lane] : recording.lanes)
    sample_import{lane.tables, builder.texts(), builder.samples()}.run();
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
