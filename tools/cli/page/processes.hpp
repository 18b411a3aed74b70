// The parts of the page that keep processes apart: the timeline, and the scaling plots.
#pragma once

#include "page_writer.hpp"
#include "scaling/collector.hpp"

#include <map>

namespace phasetrace::cli {

class process_details {
public:
  explicit process_details(const measure& by) : collector_{by} {}

  /// The profile of one process.
  void add(const profile& one);
  /// Call once, after all have been added.
  void finish() { growth_ = collector_.finish(); }

  void write_timeline(page_writer& page, const profile& all) const;
  void write_scaling(page_writer& page) const;

private:
  void write_process(page_writer& page, const process_info& process, std::int64_t origin_ns) const;

  /// Names and self times, by path and pid.
  std::map<std::pair<std::string, std::uint32_t>, std::vector<std::pair<std::string, std::int64_t>>>
      costliest_;
  growth_collector collector_;
  build_growth growth_;
};

} // namespace phasetrace::cli
