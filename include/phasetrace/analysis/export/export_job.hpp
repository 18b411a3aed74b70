// The arguments that the writer of an export format receives.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/text/output.hpp>
#include <phasetrace/support/result.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// What an export had to leave out.
using export_warnings = std::vector<std::string>;

namespace detail {

struct export_job {
  const profile& all;
  output& out;
  export_warnings& warnings;
};

struct export_format {
  std::string_view name;
  /// A writer that can fail should do so before it writes anything.
  status (*write)(const export_job&);
};

inline void warn_of_full_timelines(const export_job& job) {
  if (const auto lost = job.all.dropped.find("timeline_limit"); lost != job.all.dropped.end())
    job.warnings.push_back(std::to_string(lost->second) +
                           " entries did not fit on the timeline when it was recorded");
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
