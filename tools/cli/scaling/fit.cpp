#include "fit.hpp"

#include "compare/statistics.hpp"

#include <algorithm>
#include <limits>

namespace phasetrace::cli {
namespace {

constexpr double superlinear_above = 1.1, least_r2 = 0.5;
constexpr double least_exponent = -1, most_exponent = 5;
/// Of the logarithm of a time. Exact input would otherwise make the least ripple look certain.
constexpr double least_deviation = 0.005;
constexpr double no_knee = -std::numeric_limits<double>::infinity();

/// The subjects of about one size, by the medians of their logarithms. A build has thousands of small
/// functions and a few large ones, and only the large ones show the growth.
struct size_group {
  double size = 0, call_ns = 0, calls = 0;
  double weight = 1;
};

std::vector<size_group> group_by_size(std::vector<growth_point> points) {
  std::sort(points.begin(), points.end(),
            [](const growth_point& a, const growth_point& b) { return a.size < b.size; });
  const double widest = std::max(1.1, std::pow(points.back().size / points.front().size, 1.0 / 60));
  std::vector<size_group> groups;
  for (auto point = points.begin(); point != points.end();) {
    std::vector<double> sizes, times, calls;
    for (const double first = point->size; point != points.end() && point->size < first * widest; ++point) {
      sizes.push_back(std::log(point->size));
      times.push_back(std::log(point->total_ns / point->calls));
      calls.push_back(std::log(point->calls));
    }
    groups.push_back({median_of(sizes), median_of(times), median_of(calls),
                      std::min(static_cast<double>(sizes.size()), 4.0)});
  }
  return groups;
}

/// A call's time, in logarithms. The knee is the size at which the growing part equals the fixed part.
struct shape {
  double exponent = 0, knee = no_knee, level = 0;
  /// The weighted sum of the squares of the misses.
  double error = std::numeric_limits<double>::infinity();

  double at(double size) const {
    if (knee == no_knee)
      return level + exponent * size;
    return level + exponent * std::max(size, knee) + std::log1p(std::exp(-exponent * std::abs(size - knee)));
  }
};

/// With the level that fits best.
shape fitted_shape(const std::vector<size_group>& groups, double exponent, double knee) {
  shape made{exponent, knee, 0, 0};
  double weights = 0, sum = 0, squares = 0;
  for (const size_group& each : groups) {
    const double miss = each.call_ns - made.at(each.size);
    weights += each.weight;
    sum += each.weight * miss;
    squares += each.weight * miss * miss;
  }
  made.level = sum / weights;
  made.error = std::max(squares - sum * made.level, 0.0);
  return made;
}

/// The best of `make(value)` from `low` to `high`: on a grid, and then on finer ones around the best so far.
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

/// At least three sizes must lie above the knee, or one slow subject would pass for steep growth.
shape best_with_exponent(const std::vector<size_group>& groups, double exponent, bool has_fixed_cost) {
  const shape plain = fitted_shape(groups, exponent, no_knee);
  if (!has_fixed_cost || exponent <= 0)
    return plain;
  const shape bent = best_between(groups.front().size - 4, groups[groups.size() - 3].size, 10,
                                  [&](double knee) { return fitted_shape(groups, exponent, knee); });
  return bent.error < plain.error ? bent : plain;
}

shape best_shape(const std::vector<size_group>& groups, bool has_fixed_cost) {
  return best_between(least_exponent, most_exponent, 24,
                      [&](double exponent) { return best_with_exponent(groups, exponent, has_fixed_cost); });
}

/// How much worse than `best` a shape may fit, and still not be ruled out.
double tolerated_error(const std::vector<size_group>& groups, const shape& best, bool has_fixed_cost) {
  const double degrees = std::max(static_cast<double>(groups.size()) - (has_fixed_cost ? 3 : 2), 1.0);
  return std::pow(critical_t(0.05, degrees), 2) *
         std::max(best.error / degrees, least_deviation * least_deviation);
}

/// A fixed cost is taken only if the fit is clearly better for it, since it raises the exponent.
shape chosen_shape(const std::vector<size_group>& groups) {
  const shape plain = best_shape(groups, false), bent = best_shape(groups, true);
  return plain.error - bent.error > tolerated_error(groups, bent, true) ? bent : plain;
}

/// A subject that was interrupted, or that met a cold cache, is far off the curve and should count for
/// little.
void discount_outliers(std::vector<size_group>& groups) {
  const std::vector<size_group> whole = groups;
  for (int round = 0; round < 3; ++round) {
    const shape best = chosen_shape(groups);
    std::vector<double> misses;
    misses.reserve(whole.size());
    for (const size_group& each : whole)
      misses.push_back(std::abs(each.call_ns - best.at(each.size)));
    const double far = std::max(4 * median_of(misses), 0.1);
    for (std::size_t at = 0; at < groups.size(); ++at)
      groups[at].weight = whole[at].weight * (misses[at] > far ? std::pow(far / misses[at], 2) : 1);
  }
}

/// The farthest exponent from the best one, in the direction of `step`, that the times do not rule out.
double farthest_exponent(const std::vector<size_group>& groups, const shape& best, double step) {
  const bool has_fixed_cost = best.knee != no_knee;
  const double worst = best.error + tolerated_error(groups, best, has_fixed_cost);
  double exponent = best.exponent;
  for (; std::abs(step) > 1e-3; step /= 2)
    while (exponent + step >= least_exponent && exponent + step <= most_exponent &&
           best_with_exponent(groups, exponent + step, has_fixed_cost).error <= worst)
      exponent += step;
  return exponent;
}

/// How the number of calls grows, as that of a loop pass does with its function. It counts only if it is
/// clear: calls that merely differ between subjects would add noise and nothing else.
growth_fit fit_calls(std::vector<size_group> groups) {
  for (size_group& each : groups)
    each.call_ns = each.calls;
  growth_fit fit;
  shape best = best_shape(groups, false);
  const double low = farthest_exponent(groups, best, -0.25);
  if (low > 0.05) {
    fit.low = low;
    fit.high = farthest_exponent(groups, best, 0.25);
  } else {
    best = fitted_shape(groups, 0, no_knee);
  }
  fit.curve.unit_count = std::exp(best.level);
  fit.curve.count_exponent = best.exponent;
  return fit;
}

double explained_share(const std::vector<growth_point>& points, const growth_curve& curve) {
  std::vector<double> times;
  double missed = 0, spread = 0;
  for (const growth_point& point : points) {
    const double call_ns = point.total_ns / point.calls;
    times.push_back(std::log(curve.count_exponent > 0 ? point.total_ns : call_ns));
    missed += std::pow(times.back() - std::log(curve.count_exponent > 0 ? curve.total_ns(point.size)
                                                                        : curve.call_ns(point.size)),
                       2);
  }
  const double mean = mean_of(times);
  for (const double time : times)
    spread += (time - mean) * (time - mean);
  return spread > 1e-12 ? std::max(1 - missed / spread, 0.0) : 0;
}

growth_fit fit_groups(std::vector<size_group> groups) {
  growth_fit fit = fit_calls(groups);
  discount_outliers(groups);
  const shape best = chosen_shape(groups);
  fit.curve.time_exponent = best.exponent;
  fit.curve.unit_ns = std::exp(best.level);
  fit.curve.fixed_ns = best.knee == no_knee ? 0 : std::exp(best.level + best.exponent * best.knee);
  const double calls = fit.curve.count_exponent, exponent = fit.curve.exponent();
  fit.low = exponent - std::hypot(best.exponent - farthest_exponent(groups, best, -0.25), calls - fit.low);
  fit.high = exponent + std::hypot(farthest_exponent(groups, best, 0.25) - best.exponent, fit.high - calls);
  // The verdict must not hang on the largest subject alone.
  groups.pop_back();
  fit.is_superlinear = fit.low > superlinear_above &&
                       best_shape(groups, best.knee != no_knee).exponent + calls > superlinear_above;
  return fit;
}

} // namespace

void fit_growth(phase_growth& phase) {
  const auto [least, most] =
      std::minmax_element(phase.points.begin(), phase.points.end(),
                          [](const growth_point& a, const growth_point& b) { return a.size < b.size; });
  phase.least_size = least->size;
  phase.most_size = most->size;
  const std::vector<size_group> groups = group_by_size(phase.points);
  if (phase.points.size() >= fewest_sizes && phase.most_size < narrowest_range * phase.least_size) {
    phase.reason = unfit_reason::narrow_range;
  } else if (groups.size() >= fewest_sizes) {
    phase.fit = fit_groups(groups);
    // Of the groups: the noise of thousands of small subjects says nothing against the trend.
    std::vector<growth_point> medians;
    medians.reserve(groups.size());
    for (const size_group& each : groups)
      medians.push_back({{}, std::exp(each.size), std::exp(each.calls), std::exp(each.call_ns + each.calls)});
    phase.fit->r2 = explained_share(medians, phase.fit->curve);
    phase.fit->is_superlinear &= phase.fit->r2 >= least_r2;
  }
}

} // namespace phasetrace::cli
