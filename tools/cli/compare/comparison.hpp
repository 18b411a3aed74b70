// The result of `phasetrace diff`. The text, Markdown, JSON and web page are all written from this structure
// alone.
#pragma once

#include "measures/measure.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

/// A value for BASE and one for NEW.
template <class Value>
using both = std::array<Value, 2>;
inline constexpr std::size_t base_side = 0, new_side = 1;

struct run_index {
  std::size_t side = 0, run = 0;
};

enum class verdict { slower, faster, same, inconclusive };

constexpr std::string_view name_of(verdict given) noexcept {
  constexpr std::string_view names[] = {"slower", "faster", "same", "inconclusive"};
  return names[static_cast<std::size_t>(given)];
}

/// Which factor of the cost changed. That factor changed in the same direction as the cost.
enum class cause { unknown, calls, input_size, time_per_unit };

/// A confidence interval for a change. Like all changes here, the bounds are fractions of the base: 0.3 is
/// 30% slower.
struct interval {
  double low = 0, high = 0;
};

/// Amounts are in the measure that is compared.
struct judged_change {
  /// In a typical run. For a noisy measure that is the geometric mean, without outliers.
  both<double> amount{};
  /// Empty if the base's amount is 0.
  std::optional<double> change;
  /// Empty if `change` is, or if there are too few runs to estimate the noise.
  std::optional<interval> bounds;
  verdict outcome = verdict::inconclusive;
  /// True if the interval's end nearer to 0 comes from the ratio to the other phases: see drift.hpp.
  bool is_relative = false;

  double growth() const noexcept { return amount[new_side] - amount[base_side]; }
  bool is_flagged() const noexcept { return outcome == verdict::slower || outcome == verdict::faster; }
};

/// For a phase or a subject, the amount is the self cost, so that a change shows where it happened and not in
/// every enclosing phase. In the lists of a build, the amount is the total cost.
struct row_change : judged_change {
  std::string_view name;
  /// In the list of subjects, the subject. For a header, the file that includes it. Otherwise empty.
  std::string_view subject;
  cause why = cause::unknown;
  /// Means over the runs. `size` is the mean size of a call, and is negative if no size was given.
  both<double> self{}, total{}, self_ns{}, total_ns{}, calls{}, size{};

  /// For a build's lists. A change in a count, such as an added header, is certain even in one run.
  bool is_certain() const noexcept { return is_flagged() || why == cause::calls; }
};

/// One path of the call tree, with means over the runs.
struct path_change {
  std::string_view name;
  both<double> total{}, self{}, total_ns{}, self_ns{}, calls{};
  /// Sorted by name.
  std::vector<path_change> children = {};
};

/// A run that is left out of the total as an outlier.
struct odd_run {
  run_index place;
  /// The path of one of the run's files.
  std::string path;
  double amount = 0;
};

/// The least and the most over the runs of one side.
struct value_range {
  number least, most;
};

/// A count or a value, other than a time, that is not the same in all runs.
struct count_change {
  /// phase, event, duration, time_span, scalar or metric.
  std::string_view kind;
  std::string_view name;
  /// count, sum, min or max.
  std::string_view figure;
  both<value_range> values;
  /// True if the two sides' ranges do not overlap. Otherwise the value merely varies from run to run.
  bool differs = false;
};

enum class job_fate { added, removed, died, too_few_runs };

constexpr std::string_view name_of(job_fate fate) noexcept {
  constexpr std::string_view names[] = {"added", "removed", "died", "too_few_runs"};
  return names[static_cast<std::size_t>(fate)];
}

struct job_apart {
  std::string name;
  job_fate fate = job_fate::added;
  /// The number of runs that have the job, and the number of those in which the job did not finish.
  both<std::size_t> runs{}, unfinished{};
  /// Its mean wall time in the runs that it finished.
  both<double> ns{};
  /// True if the runs in which the job finished are part of the comparison.
  bool is_compared = false;
};

struct comparison {
  measure by;
  /// False if one run a side is enough.
  bool is_noisy = true;
  /// Clang left short events out of some trace.
  bool is_thinned = false;
  bool counts_all_jobs = false;
  /// The total's verdict, weakened if there are doubts.
  verdict outcome = verdict::inconclusive;
  /// The work in phases of the jobs that are compared, and its wall time.
  judged_change total;
  both<double> total_ns{};
  both<std::size_t> runs{};
  std::vector<odd_run> odd_runs;
  std::size_t jobs = 0;
  std::array<std::size_t, 4> phases_by_verdict{};
  /// Sorted with the largest change first, in either direction. `headers` has only the headers that caused a
  /// change.
  std::vector<row_change> phases, subjects, headers, templates, files, functions;
  std::vector<path_change> tree;
  std::vector<count_change> counts;
  std::vector<job_apart> jobs_apart;

  /// The share of each side's CPU time that phases explain.
  both<std::optional<double>> coverage;
  /// The growth of the cost outside phases, as a fraction of the base's whole cost. If the measure is a time,
  /// this is CPU time. It is then 0 unless coverage is poor and the growth exceeds the start-up time of a
  /// process or two.
  double unexplained_change = 0;
  /// The base was not measured in full, so an apparent regression may not be real.
  bool is_base_incomplete = false;
  /// Printable lines about what failed, and what was not measured. They are shown before the verdict.
  std::vector<std::string> caveats;

  // None of the following holds text from the user.

  /// Reasons why no gate can pass, whatever its limit.
  std::vector<std::string> doubts;
  /// What would reduce the noise: another measure that the recordings hold, or more runs. `remedy` gives that
  /// advice in words.
  std::optional<measure> better;
  std::optional<std::size_t> runs_needed;
  std::string remedy;
  /// The doubts, and any other advice to show after the verdict.
  std::vector<std::string> advice;

  std::vector<std::string> warnings;

  std::shared_ptr<const void> text_storage;
};

} // namespace phasetrace::cli
