// The result of `phasetrace scaling`. The text, JSON and plots are all written from this structure alone.
// Costs are in the measure that the user chose.
#pragma once

#include "measures/measure.hpp"

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

/// One subject of a phase, at one size.
struct growth_point {
  std::string_view subject;
  double size = 0;
  /// The number of the phase's calls on this subject, their total cost and their wall time. Each is a mean
  /// over the processes that had the subject.
  double calls = 0, cost = 0, wall_ns = 0;
};

/// A call costs `fixed + unit * size^cost_exponent`, and a subject gets `unit_count * size^count_exponent`
/// calls.
struct growth_curve {
  double fixed = 0, unit = 0, cost_exponent = 0;
  double unit_count = 1, count_exponent = 0;

  double exponent() const noexcept { return cost_exponent + count_exponent; }
  double call_cost(double size) const { return fixed + unit * std::pow(size, cost_exponent); }
  double total_cost(double size) const {
    return call_cost(size) * unit_count * std::pow(size, count_exponent);
  }
};

/// A subject costs `fixed + unit * factor^(size - from_size)`.
struct exponential_curve {
  double fixed = 0, unit = 0, factor = 1, from_size = 0;

  double total_cost(double size) const { return fixed + unit * std::pow(factor, size - from_size); }
};

struct growth_fit {
  /// The best polynomial, even if the growth is exponential.
  growth_curve curve;
  /// The 95% confidence interval of the polynomial's exponent.
  double low = 0, high = 0;
  /// Set only if an exponential fits better than the polynomial.
  std::optional<exponential_curve> exponential;
  /// The share of the variance in the logarithms of the costs that the better curve explains.
  double r2 = 0;
  bool is_superlinear = false;
  /// The exponent's interval is superlinear, but the curve explains little of the variance, or depends on the
  /// largest subject alone.
  bool is_doubtful = false;

  /// The line to draw through the points.
  double cost_at(double size) const {
    return exponential ? exponential->total_cost(size) : curve.total_cost(size);
  }
};

enum class unfit_reason { too_few_points, narrow_range };

constexpr std::string_view name_of(unfit_reason reason) noexcept {
  return reason == unfit_reason::too_few_points ? "too_few_points" : "narrow_range";
}

/// An input that costs far more than its size explains.
struct growth_outlier {
  growth_point point;
  double expected = 0;

  double excess() const noexcept { return point.cost - expected; }
};

struct phase_growth {
  std::string_view name;
  /// Sums over the phase's points.
  double total = 0, wall_ns = 0;
  /// The most expensive first.
  std::vector<growth_point> points;
  double least_size = 0, most_size = 0;
  std::optional<growth_fit> fit;
  /// Why there is no fit.
  unfit_reason reason = unfit_reason::too_few_points;
  std::vector<growth_outlier> outliers;
  /// The largest input on which the phase never ended. It is not one of the points.
  std::optional<growth_point> unfinished;
};

struct build_growth {
  measure by;
  /// The phases that gave sizes: exponential phases first, then superlinear phases, then the other fitted
  /// phases, each group by total cost.
  std::vector<phase_growth> phases;
  std::vector<std::string_view> phases_without_sizes;
  std::vector<std::string> warnings;

  std::shared_ptr<const void> text_storage;
};

} // namespace phasetrace::cli
