// Fitting `fixed + unit * exp(slope * x)` to points, by least squares on its logarithm. It is a polynomial if
// x is the logarithm of a size, and an exponential if x is the size itself.
#pragma once

#include <limits>
#include <vector>

namespace phasetrace::cli {

struct weighted_point {
  double x = 0, log_cost = 0, weight = 1;
};

/// Sorted by x. There are at least three points.
using point_list = std::vector<weighted_point>;

inline constexpr double no_knee = -std::numeric_limits<double>::infinity();

/// The knee is the x at which the growing part equals the fixed part.
struct shape {
  double slope = 0, knee = no_knee, level = 0;
  /// The weighted sum of the squared residuals.
  double error = std::numeric_limits<double>::infinity();
  /// The residuals are nearly zero, as with an exact measure.
  bool is_exact = false;

  bool has_fixed_cost() const noexcept { return knee != no_knee; }
  double fixed() const;
  double unit() const;
  /// The logarithm of the cost.
  double at(double x) const;
};

/// The shape with this slope and knee, and with the level that fits best.
shape fitted_shape(const point_list& points, double slope, double knee);
shape best_shape(const point_list& points, bool has_fixed_cost);

/// Has a fixed cost only if that makes the fit significantly better, because a fixed cost raises the slope.
shape chosen_shape(const point_list& points);

/// Like `chosen_shape`, but first lowers the weight of the points that are far from the curve. Such a subject
/// may have been interrupted, or have met a cold cache.
shape robust_shape(point_list& points);

/// How much larger than `best.error` a shape's error may be before the shape is rejected at the 95% level.
double tolerated_error(const point_list& points, const shape& best);

/// One end of the slope's confidence interval: the farthest slope from the best, in the direction of `step`,
/// that the points do not reject.
double farthest_slope(const point_list& points, const shape& best, double step);

} // namespace phasetrace::cli
