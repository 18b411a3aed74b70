// A measure: what `--metric` names. Each phase has an amount of it, with and without its inner phases.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/amounts.hpp>
#include <phasetrace/support/result.hpp>

#include <set>
#include <string>
#include <string_view>

namespace phasetrace::cli {

/// How far two runs of the same work may differ.
enum class repeatability { exact, nearly_exact, noisy };

struct amounts {
  double self = 0, total = 0;
};

class measure {
public:
  measure() = default;
  /// Any name is accepted; `measure_list` says whether it was recorded.
  explicit measure(std::string_view typed);

  const std::string& name() const noexcept { return name_; }
  bool is_wall() const noexcept { return name_ == detail::wall_measure; }
  bool is_count() const noexcept { return name_ == detail::count_measure; }
  bool is_built_in() const noexcept;
  /// Whether a process that has it gives it to all of its phases.
  bool covers_all_phases() const noexcept;
  repeatability repeats() const noexcept;
  detail::quantity kind() const noexcept { return detail::quantity_of_measure(name_); }
  /// The name of the metric that holds it.
  std::string_view metric_name() const noexcept;

  amounts of(const phase_totals& totals, const std::vector<metric>& metrics) const;
  template <class Row>
  amounts of(const Row& row) const {
    return of(row, row.metrics);
  }

  /// With its unit.
  std::string format(double amount) const { return detail::format_cell(amount, kind()); }

private:
  std::string name_{detail::wall_measure};
};

/// The measures that some profiles hold.
class measure_list {
public:
  void add(const profile& all);
  bool has(const measure& wanted) const;
  /// The built-in ones, and then the metrics by name.
  std::vector<measure> first(std::size_t most) const;
  /// With the letter case of the recordings. If it fails, it says how to record it and what there is instead.
  result<measure> find(const measure& wanted) const;

private:
  std::set<std::string> names_{std::string{detail::wall_measure}, std::string{detail::count_measure}};
};

/// Returns `read(measure, seen)`, which adds what it reads to `seen`. Only then can a name be checked, so one
/// in the wrong letter case takes a second read.
template <class Read>
auto read_in_measure(std::string_view typed, Read read) {
  const measure wanted{typed};
  measure_list seen;
  auto found = read(wanted, seen);
  const result<measure> recorded = seen.find(wanted);
  if (found && !recorded)
    found = failure{recorded.error()};
  else if (found && recorded->name() != wanted.name())
    found = read(*recorded, seen);
  return found;
}

/// Empty, unless the phases that lack a measure which all should have took a tenth of the time.
std::string describe_unmeasured(const profile& all, const measure& wanted);

/// What was counted while no phase was open.
double amount_outside_phases(const profile& all, const measure& wanted);

/// Puts `wanted` in the place of wall time in all totals of phases, so that every view and export follows it.
/// The profile must have been read in that measure.
void remeasure(profile& all, const measure& wanted);

inline constexpr const char* metric_help =
    "wall (default), cpu_ns, rss_growth_bytes, instructions, blocks, count, or any metric";

} // namespace phasetrace::cli
