// The parts of the page that keep processes apart: the timeline, and the scaling plots.
#pragma once

#include "page_writer.hpp"
#include "scaling/growth.hpp"

#include <phasetrace/analysis/export/export_job.hpp>

#include <map>

namespace phasetrace::cli {

/// The job's profile outlives it.
class process_details {
public:
  /// Reads each file again, since a profile holds only their sum.
  explicit process_details(const detail::export_job& job);

  void write_timeline(page_writer& page) const;
  void write_scaling(page_writer& page) const;

private:
  void write_process(page_writer& page, const process_info& process, std::int64_t origin_ns) const;

  const profile& all_;
  /// Names and self times, by the path of each file that holds one process.
  std::map<std::string_view, std::vector<std::pair<std::string, std::int64_t>>> costliest_;
  build_growth growth_;
};

} // namespace phasetrace::cli
