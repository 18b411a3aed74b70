// Folded stacks, which flamegraph.pl and similar tools read. A line looks like "outer;inner 1200". The weight
// is in nanoseconds, or in the unit of the profile's measure.
#pragma once

#include <phasetrace/analysis/export/export_job.hpp>
#include <phasetrace/analysis/export/flame_stacks.hpp>
#include <phasetrace/analysis/report/amounts.hpp>
#include <phasetrace/support/parse.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns a name that is safe to write. The format has no escapes, so ";" becomes ":". Readers would parse
/// "pass 2" as a name and a weight, so it becomes "pass_2".
inline std::string folded_name(std::string_view name) {
  std::string text{name_or_placeholder(trimmed(printable(name)))};
  std::replace(text.begin(), text.end(), ';', ':');
  const std::size_t before_number = text.find_last_not_of("0123456789.");
  if (before_number != std::string::npos && text[before_number] == ' ')
    text[before_number] = '_';
  return text;
}

inline status write_folded(const export_job& job) {
  const sample_profile stacks =
      job.all.samples.rows.empty() ? phase_stacks(job.all) : merged_by_name(job.all.samples);
  std::vector<std::string> names;
  names.reserve(stacks.frames.size());
  for (const stack_frame& frame : stacks.frames)
    names.push_back(folded_name(frame.name));
  for (const sample_row& row : stacks.rows) {
    if (row.cpu_ns <= 0)
      continue;
    std::string_view separator;
    for (const std::uint32_t frame : stacks.stack_of(row)) {
      job.out.put(std::exchange(separator, ";"));
      job.out.put(names[frame]);
    }
    job.out.put(job.all.measure.scale == 1
                    ? fmt::format(" {}\n", row.cpu_ns)
                    : fmt::format(" {:.6f}\n", amount_in(job.all, row.cpu_ns).as_double()));
  }
  return {};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
