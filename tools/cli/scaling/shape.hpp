// Fitting `fixed + unit * exp(slope * x)` to points, by least squares on its logarithm. It is a polynomial if
// x is the logarithm of a size, and an exponential if x is the size itself.
#pragma once

#include <limits>
#include <vector>

namespace phasetrace::cli {

struct weighted_point {
  double x = 0, log_cost = 0, weight = 1;
};

/// In the order of x. There are at least three.
using point_list = std::vector<weighted_point>;

inline constexpr double no_knee = -std::numeric_limits<double>::infinity();

/// The knee is the x at which the growing part equals the fixed part.
struct shape {
  double slope = 0, knee = no_knee, level = 0;
  /// The weighted sum of the squares of the misses.
  double error = std::numeric_limits<double>::infinity();
  /// It misses next to nothing, as with an exact measure.
  bool is_exact = false;

  bool has_fixed_cost() const noexcept { return knee != no_knee; }
  double fixed() const;
  double unit() const;
  /// The logarithm of the cost.
  double at(double x) const;
};

/// With the level that fits best.
shape fitted_shape(const point_list& points, double slope, double knee);
shape best_shape(const point_list& points, bool has_fixed_cost);

/// It has a fixed cost only if the fit is clearly better for that, since one raises the slope.
shape chosen_shape(const point_list& points);

/// The same, after lowering the weight of the points that are far off the curve: a subject may have been
/// interrupted, or have met a cold cache.
shape robust_shape(point_list& points);

/// How much worse than `best` a shape may fit, and still not be ruled out.
double tolerated_error(const point_list& points, const shape& best);

/// The farthest slope from the best one, in the direction of `step`, that the points do not rule out.
double farthest_slope(const point_list& points, const shape& best, double step);

} // namespace phasetrace::cli
