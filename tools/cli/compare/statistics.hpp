// The distributions and summaries that diff and scaling need.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace phasetrace::cli {

inline std::int64_t whole_ns(double ns) { return std::llround(std::min(ns, 9e18)); }

/// Of one value or more.
double mean_of(const std::vector<double>& values);
double median_of(std::vector<double> values);

/// The size that Student's t exceeds, in either direction, with probability `risk`.
double critical_t(double risk, double degrees_of_freedom);

/// The first and second derivatives of the logarithm of the gamma function.
double digamma(double x);
double trigamma(double x);

/// Where between `low` and `high`, both above 0, a falling function comes down to `wanted`.
template <class Function>
double solve_falling(Function function, double wanted, double low, double high) {
  for (int step = 0; step < 80; ++step) {
    const double middle = (low + high) / 2;
    (function(middle) > wanted ? low : high) = middle;
  }
  return high;
}

} // namespace phasetrace::cli
