// Quantiles of a stream of values, in bounded memory.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Exact for up to `most_exact` distinct values. Beyond that, values are rounded to 8 significant bits, for a
/// relative error below 0.4%.
class quantile_sketch {
public:
  static constexpr std::size_t most_exact = 1024;

  /// `value` must be finite.
  void add(double value) {
    ++count_;
    ++counts_[is_exact_ ? value : rounded(value)];
    if (is_exact_ && counts_.size() > most_exact) {
      is_exact_ = false;
      for (const auto& [each, count] : std::exchange(counts_, {}))
        counts_[rounded(each)] += count;
    }
  }

  std::uint64_t count() const noexcept { return count_; }

  /// Returns the smallest value v such that at least `percent`% of the values are <= v, or 0 without values.
  double percentile(unsigned percent) const noexcept {
    std::uint64_t seen = 0;
    for (const auto& [value, count] : counts_)
      if ((seen += count) * 100 >= count_ * percent)
        return value;
    return 0;
  }

private:
  static double rounded(double value) noexcept {
    int exponent = 0;
    const double digits = std::round(std::frexp(value, &exponent) * 256);
    return std::ldexp(std::clamp(digits, -255.5, 255.5), exponent - 8); // 256 could overflow.
  }

  std::map<double, std::uint64_t> counts_;
  std::uint64_t count_ = 0;
  bool is_exact_ = true;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
