// How much of the jobs' CPU time their phases explain.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>

#include <optional>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct job_coverage {
  std::int64_t cpu_ns = 0, explained_ns = 0;

  /// Returns `explained_ns / cpu_ns`, or nullopt if no job's CPU time is known.
  std::optional<double> share() const noexcept {
    return cpu_ns > 0 ? std::optional{static_cast<double>(explained_ns) / static_cast<double>(cpu_ns)}
                      : std::nullopt;
  }
  /// If the coverage is poor, every answer must say what it leaves out.
  bool is_poor() const noexcept { return share().value_or(1) < 0.9; }
};

inline job_coverage coverage_of(const profile& all) noexcept {
  job_coverage sums;
  for (const job_info& job : all.jobs) {
    add_capped(sums.cpu_ns, job.cpu_ns.value_or(0));
    add_capped(sums.explained_ns, job.explained_ns);
  }
  return sums;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
