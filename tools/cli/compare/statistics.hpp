// The distributions and summaries that diff and scaling need.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace phasetrace::cli {

inline std::int64_t whole_ns(double ns) { return std::llround(std::min(ns, 9e18)); }

/// These two need at least one value.
double mean_of(const std::vector<double>& values);
double median_of(std::vector<double> values);

/// The two-sided critical value of Student's t: |t| exceeds it with probability `risk`.
double critical_t(double risk, double degrees_of_freedom);

/// The first and second derivatives of the logarithm of the gamma function.
double digamma(double x);
double trigamma(double x);

/// Finds by bisection where a decreasing function equals `wanted`, between `low` and `high`. Both bounds must
/// be above 0.
template <class Function>
double solve_falling(Function function, double wanted, double low, double high) {
  for (int step = 0; step < 80; ++step) {
    const double middle = (low + high) / 2;
    (function(middle) > wanted ? low : high) = middle;
  }
  return high;
}

} // namespace phasetrace::cli
