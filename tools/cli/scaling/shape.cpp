#include "shape.hpp"

#include "compare/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace phasetrace::cli {
namespace {

constexpr double least_slope = -1, most_slope = 17;
/// A lower bound on the standard deviation of the logarithm of a cost. With an exact measure, the smallest
/// ripple would otherwise look significant.
constexpr double least_miss = 0.005;

/// The best `make(value)` for a value from `low` to `high`. It searches a grid, and then finer grids around
/// the best value so far.
template <class Make>
shape best_between(double low, double high, int steps, Make make) {
  shape best;
  double best_value = low, step = (high - low) / steps;
  const auto consider = [&](double value) {
    if (const shape made = make(std::clamp(value, low, high)); made.error < best.error) {
      best = made;
      best_value = std::clamp(value, low, high);
    }
  };
  for (int at = 0; at <= steps; ++at)
    consider(low + at * step);
  for (int round = 0; round < 8; ++round) {
    const double centre = best_value;
    step /= 2;
    consider(centre - step);
    consider(centre + step);
  }
  return best;
}

/// At least three points must lie above the knee, or one slow subject would look like steep growth. In an
/// exact fit, it is enough that those points are 2% above the fixed cost.
shape best_with_slope(const point_list& points, double slope, bool has_fixed_cost, bool is_exact) {
  const shape plain = fitted_shape(points, slope, no_knee);
  if (!has_fixed_cost || slope <= 0)
    return plain;
  const double last_knee = points[points.size() - 3].x + (is_exact ? std::log(50) / std::max(slope, 0.5) : 0);
  const shape bent = best_between(points.front().x - 4, last_knee, 10,
                                  [&](double knee) { return fitted_shape(points, slope, knee); });
  return bent.error < plain.error ? bent : plain;
}

} // namespace

double shape::fixed() const { return has_fixed_cost() ? std::exp(level + slope * knee) : 0; }

double shape::unit() const { return std::exp(level); }

double shape::at(double x) const {
  if (!has_fixed_cost())
    return level + slope * x;
  return level + slope * std::max(x, knee) + std::log1p(std::exp(-slope * std::abs(x - knee)));
}

shape fitted_shape(const point_list& points, double slope, double knee) {
  shape made{slope, knee, 0, 0};
  double weights = 0, sum = 0, squares = 0;
  for (const weighted_point& each : points) {
    const double miss = each.log_cost - made.at(each.x);
    weights += each.weight;
    sum += each.weight * miss;
    squares += each.weight * miss * miss;
  }
  made.level = sum / weights;
  made.error = std::max(squares - sum * made.level, 0.0);
  return made;
}

shape best_shape(const point_list& points, bool has_fixed_cost) {
  const auto best = [&](bool is_exact) {
    return best_between(least_slope, most_slope, 36, [&](double slope) {
      return best_with_slope(points, slope, has_fixed_cost, is_exact);
    });
  };
  const shape usual = best(false);
  const double exact_error = static_cast<double>(points.size()) * std::pow(least_miss / 2, 2);
  if (!has_fixed_cost || usual.error <= exact_error)
    return usual;
  shape bold = best(true);
  bold.is_exact = bold.error <= exact_error;
  return bold.is_exact ? bold : usual;
}

double tolerated_error(const point_list& points, const shape& best) {
  const double degrees = std::max(static_cast<double>(points.size()) - (best.has_fixed_cost() ? 3 : 2), 1.0);
  return std::pow(critical_t(0.05, degrees), 2) * std::max(best.error / degrees, least_miss * least_miss);
}

shape chosen_shape(const point_list& points) {
  const shape plain = best_shape(points, false), bent = best_shape(points, true);
  return plain.error - bent.error > tolerated_error(points, bent) ? bent : plain;
}

shape robust_shape(point_list& points) {
  const point_list whole = points;
  for (int round = 0; round < 3; ++round) {
    const shape best = chosen_shape(points);
    std::vector<double> misses;
    misses.reserve(whole.size());
    for (const weighted_point& each : whole)
      misses.push_back(std::abs(each.log_cost - best.at(each.x)));
    const double far = std::max(4 * median_of(misses), 0.1);
    for (std::size_t at = 0; at < points.size(); ++at)
      points[at].weight = whole[at].weight * (misses[at] > far ? std::pow(far / misses[at], 2) : 1);
  }
  return chosen_shape(points);
}

double farthest_slope(const point_list& points, const shape& best, double step) {
  const double worst = best.error + tolerated_error(points, best);
  double slope = best.slope;
  for (; std::abs(step) > 1e-3; step /= 2)
    while (slope + step >= least_slope && slope + step <= most_slope &&
           best_with_slope(points, slope + step, best.has_fixed_cost(), best.is_exact).error <= worst)
      slope += step;
  return slope;
}

} // namespace phasetrace::cli
