#include "statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace phasetrace::cli {
namespace {

/// The regularised incomplete beta function, from its continued fraction.
double incomplete_beta(double x, double a, double b) {
  if (x > (a + 1) / (a + b + 2))
    return 1 - incomplete_beta(1 - x, b, a);
  double tail = 1;
  for (int step = 200; step > 0; --step) {
    const double m = std::floor(step / 2.0);
    const double term = step % 2 == 0 ? m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
                                      : -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1));
    tail = 1 + term / tail;
  }
  int sign = 0; // std::lgamma would store it in a global variable, and fits run on two threads.
  const double log_beta = lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
  return std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta) / (a * tail);
}

} // namespace

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median_of(std::vector<double> values) {
  const auto upper = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 != 0 ? *upper : (*std::max_element(values.begin(), upper) + *upper) / 2;
}

double critical_t(double risk, double degrees_of_freedom) {
  const double degrees = std::min(degrees_of_freedom, 2000.0);
  return solve_falling(
      [degrees](double t) { return incomplete_beta(degrees / (degrees + t * t), degrees / 2, 0.5); }, risk,
      1e-6, 1e12);
}

// Both use an asymptotic series, so a small argument is first raised by the recurrence.
double digamma(double x) {
  return x < 8 ? digamma(x + 1) - 1 / x
               : std::log(x) - 1 / (2 * x) - 1 / (12 * x * x) + 1 / (120 * std::pow(x, 4));
}

double trigamma(double x) {
  return x < 8 ? trigamma(x + 1) + 1 / (x * x)
               : 1 / x + 1 / (2 * x * x) + 1 / (6 * std::pow(x, 3)) - 1 / (30 * std::pow(x, 5));
}

} // namespace phasetrace::cli
