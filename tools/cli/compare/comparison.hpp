// What `phasetrace diff` finds. Its text, markdown, JSON and page are written from this alone.
#pragma once

#include <phasetrace/support/attribute.hpp>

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

enum class verdict { slower, faster, same, inconclusive };

constexpr std::string_view name_of(verdict given) noexcept {
  constexpr std::string_view names[] = {"slower", "faster", "same", "inconclusive"};
  return names[static_cast<std::size_t>(given)];
}

/// Which factor of the time moved. It moved the same way as the time.
enum class cause { unknown, calls, input_size, time_per_unit };

/// Like all changes here, fractions of the base: 0.3 is 30% slower.
struct interval {
  double low = 0, high = 0;
};

struct time_change {
  /// In a typical run: the geometric mean.
  both<double> ns{};
  /// Nothing if the base took no time.
  std::optional<double> change;
  /// Nothing then too, or if there are too few runs to know the noise.
  std::optional<interval> bounds;
  verdict outcome = verdict::inconclusive;

  double lost_ns() const noexcept { return ns[new_side] - ns[base_side]; }
  bool is_flagged() const noexcept { return outcome == verdict::slower || outcome == verdict::faster; }
};

/// Its time is self time, so that a change shows where it happened and not in every phase above.
struct phase_change : time_change {
  std::string_view name;
  /// Empty in a row for the whole phase.
  std::string_view subject;
  cause why = cause::unknown;
  /// Means over the runs. The size is that of a call, and negative if none was given.
  both<double> total_ns{}, calls{}, size{};
};

/// One path of the call tree, with means over the runs.
struct path_change {
  std::string_view name;
  both<double> total_ns{}, self_ns{}, calls{};
  /// By name.
  std::vector<path_change> children;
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
  /// It finished often enough, and those runs are part of the comparison.
  bool is_compared = false;
};

struct comparison {
  /// The total's; but never faster or same if a job of the new side did not finish, and never faster if much
  /// is missing.
  verdict outcome = verdict::inconclusive;
  /// The time that threads worked in phases, in the jobs that are compared.
  time_change total;
  both<std::size_t> runs{};
  std::size_t jobs = 0;
  /// The largest change of time first, whichever its direction.
  std::vector<phase_change> phases, subjects;
  std::vector<path_change> tree;
  std::vector<count_change> counts;
  std::vector<job_apart> jobs_apart;
  /// The share of each side's CPU time that phases explain.
  both<std::optional<double>> coverage;
  /// The growth of the CPU time that phases do not explain, as a fraction of the base's whole. 0 unless they
  /// leave out much, and it is more than a process or two take to start.
  double unexplained_change = 0;
  /// Whether a run's command failed.
  both<bool> has_failed_run{};
  /// Printable lines on what failed, and on what the phases leave out. They are read before the verdict.
  std::vector<std::string> caveats;
  /// Why it is inconclusive, and what would help.
  std::vector<std::string> advice;
  std::vector<std::string> warnings;

  std::shared_ptr<const void> text_storage;
};

} // namespace phasetrace::cli
