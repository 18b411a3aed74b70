// What `phasetrace diff` finds. Its text, markdown, JSON and page are written from this alone.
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

struct run_place {
  std::size_t side = 0, run = 0;
};

enum class verdict { slower, faster, same, inconclusive };

constexpr std::string_view name_of(verdict given) noexcept {
  constexpr std::string_view names[] = {"slower", "faster", "same", "inconclusive"};
  return names[static_cast<std::size_t>(given)];
}

/// Which factor of the cost moved. It moved the same way as the cost.
enum class cause { unknown, calls, input_size, time_per_unit };

/// Like all changes here, fractions of the base: 0.3 is 30% slower.
struct interval {
  double low = 0, high = 0;
};

/// Amounts are in the measure that is compared.
struct judged_change {
  /// In a typical run. For a noisy measure that is the geometric mean, without outliers.
  both<double> amount{};
  /// Nothing if the base had none.
  std::optional<double> change;
  /// Nothing then too, or if there are too few runs to know the noise.
  std::optional<interval> bounds;
  verdict outcome = verdict::inconclusive;
  /// The end of the interval that is nearer to 0 comes from the ratio to the other phases.
  bool is_relative = false;

  double growth() const noexcept { return amount[new_side] - amount[base_side]; }
  bool is_flagged() const noexcept { return outcome == verdict::slower || outcome == verdict::faster; }
};

/// A phase's or a subject's amount is its self form, so that a change shows where it happened and not in
/// every phase above. In the lists of a build it is the total.
struct row_change : judged_change {
  std::string_view name;
  /// For a header, the file that includes it. Otherwise empty, but in the list of subjects.
  std::string_view subject;
  cause why = cause::unknown;
  /// Means over the runs. The size is that of a call, and negative if none was given.
  both<double> self{}, total{}, self_ns{}, total_ns{}, calls{}, size{};

  /// For a build's lists, where a header that was added is a fact even in one run.
  bool is_certain() const noexcept { return is_flagged() || why == cause::calls; }
};

/// One path of the call tree, with means over the runs.
struct path_change {
  std::string_view name;
  both<double> total{}, self{}, total_ns{}, self_ns{}, calls{};
  /// By name.
  std::vector<path_change> children = {};
};

/// A run that is left out of the total as an outlier.
struct odd_run {
  run_place place;
  /// Of one of its files.
  std::string path;
  double amount = 0;
};

/// The least and the most over the runs of one side.
struct value_range {
  number least, most;
};

/// A figure that is no time, and is not the same in all runs.
struct count_change {
  /// phase, event, duration, time_span, scalar or metric.
  std::string_view kind;
  std::string_view name;
  /// count, sum, min or max.
  std::string_view figure;
  both<value_range> values;
  /// The ranges have no value in common. Otherwise it only varies from run to run.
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
  /// The runs that have it, and those of them in which it did not finish.
  both<std::size_t> runs{}, unfinished{};
  /// Its mean wall time in the runs that it finished.
  both<double> ns{};
  /// The runs in which it finished are part of the comparison.
  bool is_compared = false;
};

struct comparison {
  measure by;
  /// False if one run a side is enough.
  bool is_noisy = true;
  /// Clang left short events out of some trace.
  bool is_thinned = false;
  bool counts_all_jobs = false;
  /// The total's, as far as the doubts allow.
  verdict outcome = verdict::inconclusive;
  /// The work in phases of the jobs that are compared, and its wall time.
  judged_change total;
  both<double> total_ns{};
  both<std::size_t> runs{};
  std::vector<odd_run> odd_runs;
  std::size_t jobs = 0;
  std::array<std::size_t, 4> phases_by_verdict{};
  /// The largest change first, whichever its direction. `headers` has only those that are a change's cause.
  std::vector<row_change> phases, subjects, headers, templates, files, functions;
  std::vector<path_change> tree;
  std::vector<count_change> counts;
  std::vector<job_apart> jobs_apart;

  /// The share of each side's CPU time that phases explain.
  both<std::optional<double>> coverage;
  /// The growth of what lies outside phases, as a fraction of the base's whole. For a time that is CPU time,
  /// and it is 0 unless phases leave out much, and it is more than a process or two take to start.
  double unexplained_change = 0;
  /// The base was not measured in full, so a loss may be none.
  bool is_base_incomplete = false;
  /// Printable lines on what failed, and on what was not measured. They are read before the verdict.
  std::vector<std::string> caveats;

  // None of these holds text of the user's.

  /// Why no gate can pass, whatever its limit.
  std::vector<std::string> doubts;
  /// What would reduce the noise: a measure that the recordings hold, so many runs, and either in words.
  std::optional<measure> better;
  std::optional<std::size_t> runs_needed;
  std::string remedy;
  /// The doubts, and what else is to be said after the verdict.
  std::vector<std::string> advice;

  std::vector<std::string> warnings;

  std::shared_ptr<const void> text_storage;
};

} // namespace phasetrace::cli
