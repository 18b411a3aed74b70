#include "fit.hpp"

#include "compare/statistics.hpp"
#include "shape.hpp"

#include <algorithm>
#include <functional>

namespace phasetrace::cli {
namespace {

constexpr double superlinear_above = 1.1, least_r2 = 0.5;

/// The subjects of about the same size, as the medians of their logarithms. A build has thousands of small
/// functions and a few large ones. Grouping keeps the small functions from outweighing the large functions,
/// which alone show the growth.
struct size_group {
  double size = 0, call_cost = 0, calls = 0;
  double weight = 1;

  double cost() const { return call_cost + calls; }
};
using group_list = std::vector<size_group>;

group_list group_by_size(std::vector<growth_point> points) {
  std::sort(points.begin(), points.end(),
            [](const growth_point& a, const growth_point& b) { return a.size < b.size; });
  const double range = points.back().size / points.front().size;
  // Use finer groups for a narrow range of sizes, because an exponential does all its growing in such a
  // range.
  const double widest =
      range < narrowest_range ? std::pow(range, 1.0 / 20) : std::max(1.1, std::pow(range, 1.0 / 60));
  group_list groups;
  for (auto point = points.begin(); point != points.end();) {
    std::vector<double> sizes, costs, calls;
    for (const double first = point->size;
         point != points.end() && (point->size == first || point->size < first * widest); ++point) {
      sizes.push_back(std::log(point->size));
      costs.push_back(std::log(point->cost / point->calls));
      calls.push_back(std::log(point->calls));
    }
    groups.push_back({median_of(sizes), median_of(costs), median_of(calls),
                      std::min(static_cast<double>(sizes.size()), 4.0)});
  }
  return groups;
}

template <class LogCost>
point_list by_log_size(const group_list& groups, LogCost log_cost) {
  point_list points;
  for (const size_group& each : groups)
    points.push_back({each.size, std::invoke(log_cost, each), each.weight});
  return points;
}

/// Fits how the number of calls grows with size, as it does for a loop pass in a larger function. The growth
/// is used only if it is significant, because counts that merely differ between subjects would only add
/// noise.
growth_fit fit_calls(const group_list& groups) {
  const point_list points = by_log_size(groups, &size_group::calls);
  growth_fit fit;
  shape best = best_shape(points, false);
  const double low = farthest_slope(points, best, -0.25);
  if (low > 0.05) {
    fit.low = low;
    fit.high = farthest_slope(points, best, 0.25);
  } else {
    best = fitted_shape(points, 0, no_knee);
  }
  fit.curve.unit_count = best.unit();
  fit.curve.count_exponent = best.slope;
  return fit;
}

/// R squared, computed over the groups, so that the noise of thousands of small subjects does not count
/// against the trend.
double explained_share(const group_list& groups, const growth_fit& fit) {
  const bool is_by_call = !fit.exponential && fit.curve.count_exponent <= 0;
  std::vector<double> costs;
  double missed = 0, spread = 0;
  for (const size_group& each : groups) {
    const double size = std::exp(each.size);
    costs.push_back(is_by_call ? each.call_cost : each.cost());
    missed +=
        std::pow(costs.back() - std::log(is_by_call ? fit.curve.call_cost(size) : fit.cost_at(size)), 2);
  }
  const double mean = mean_of(costs);
  for (const double cost : costs)
    spread += (cost - mean) * (cost - mean);
  return spread > 1e-12 ? std::max(1 - missed / spread, 0.0) : 0;
}

growth_fit fit_polynomial(const group_list& groups) {
  growth_fit fit = fit_calls(groups);
  point_list points = by_log_size(groups, &size_group::call_cost);
  const shape best = robust_shape(points);
  fit.curve.cost_exponent = best.slope;
  fit.curve.unit = best.unit();
  fit.curve.fixed = best.fixed();
  const double calls = fit.curve.count_exponent, exponent = fit.curve.exponent();
  fit.low = exponent - std::hypot(best.slope - farthest_slope(points, best, -0.25), calls - fit.low);
  fit.high = exponent + std::hypot(farthest_slope(points, best, 0.25) - best.slope, fit.high - calls);
  fit.r2 = explained_share(groups, fit);
  // The verdict must not depend on the largest subject alone.
  points.pop_back();
  fit.is_superlinear = fit.low > superlinear_above && fit.r2 >= least_r2 &&
                       best_shape(points, best.has_fixed_cost()).slope + calls > superlinear_above;
  fit.is_doubtful = fit.low > superlinear_above && !fit.is_superlinear;
  return fit;
}

/// Returns `nullopt` unless the growth is steep, and no polynomial of a plausible degree fits as well.
std::optional<exponential_curve> fit_exponential(const group_list& groups) {
  constexpr double width = 4, least_growth = 8, least_final_exponent = 4, highest_likely_exponent = 5;
  const double least = std::exp(groups.front().size), most = std::exp(groups.back().size);
  const double per_size = width / (most - least);
  point_list powers = by_log_size(groups, &size_group::cost), points = powers;
  for (weighted_point& each : points)
    each.x = (std::exp(each.x) - least) * per_size;
  const auto is_steep = [&](const shape& found, double last_x) {
    return found.at(last_x) - found.at(0) >= std::log(least_growth) &&
           found.slope * per_size * most >= least_final_exponent;
  };
  const shape best = robust_shape(points);
  if (!is_steep(best, width))
    return std::nullopt;
  for (std::size_t at = 0; at < points.size(); ++at)
    powers[at].weight = points[at].weight;
  const shape rival = chosen_shape(powers);
  const bool is_better = rival.slope > highest_likely_exponent
                             ? best.error - rival.error <= 3 * tolerated_error(powers, rival)
                             : rival.error - best.error > tolerated_error(points, best);
  // The verdict must not depend on the largest subject alone.
  points.pop_back();
  powers.pop_back();
  const shape without_last = best_shape(points, best.has_fixed_cost()),
              rival_without_last = chosen_shape(powers);
  if (!is_better || !is_steep(without_last, width) ||
      without_last.error - rival_without_last.error > 3 * tolerated_error(powers, rival_without_last))
    return std::nullopt;
  return exponential_curve{best.fixed(), best.unit(), std::exp(best.slope * per_size), least};
}

std::optional<growth_fit> fit_groups(const group_list& groups, bool is_narrow) {
  constexpr double least_exponential_r2 = 0.9;
  const growth_fit polynomial = fit_polynomial(groups);
  growth_fit steeper = polynomial;
  steeper.exponential = fit_exponential(groups);
  steeper.r2 = explained_share(groups, steeper);
  steeper.is_superlinear = true;
  if (steeper.exponential && steeper.r2 >= least_exponential_r2)
    return steeper;
  return is_narrow ? std::nullopt : std::optional{polynomial};
}

/// Without a fit, a subject is expected to have the median cost, growing quadratically above the median size.
std::vector<growth_outlier> outliers_of(const phase_growth& phase) {
  constexpr double least_ratio = 4, least_share = 0.01, least_deviations = 5;
  if (phase.points.size() < fewest_sizes)
    return {};
  std::vector<double> sizes, costs, misses;
  double total = 0;
  for (const growth_point& point : phase.points) {
    sizes.push_back(point.size);
    costs.push_back(point.cost);
    total += point.cost;
  }
  const double usual_size = median_of(sizes), usual_cost = median_of(costs);
  const auto expected = [&](double size) {
    return phase.fit ? phase.fit->cost_at(size) : usual_cost * std::pow(std::max(size / usual_size, 1.0), 2);
  };
  for (const growth_point& point : phase.points)
    misses.push_back(std::abs(std::log(point.cost / expected(point.size))));
  const double ratio = std::max(least_ratio, std::exp(least_deviations * median_of(misses)));
  std::vector<growth_outlier> found;
  for (const growth_point& point : phase.points)
    if (const growth_outlier each{point, expected(point.size)};
        point.cost >= ratio * each.expected && each.excess() >= least_share * total)
      found.push_back(each);
  return found;
}

} // namespace

void fit_growth(phase_growth& phase) {
  const auto [least, most] =
      std::minmax_element(phase.points.begin(), phase.points.end(),
                          [](const growth_point& a, const growth_point& b) { return a.size < b.size; });
  phase.least_size = least->size;
  phase.most_size = most->size;
  const bool is_narrow = phase.most_size < narrowest_range * phase.least_size;
  if (is_narrow && phase.points.size() >= fewest_sizes)
    phase.reason = unfit_reason::narrow_range;
  if (const group_list groups = group_by_size(phase.points); groups.size() >= fewest_sizes)
    phase.fit = fit_groups(groups, is_narrow);
  phase.outliers = outliers_of(phase);
}

} // namespace phasetrace::cli
