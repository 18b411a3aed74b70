// Times and percentages for people to read, with no allocation and in any locale.
#pragma once

#include <phasetrace/support/fixed_text.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// `value` is not negative, and below 1e17. `decimals` is 0, 1 or 2.
PHASETRACE_DETAIL_COLD inline short_text with_decimals(double value, unsigned decimals,
                                                       std::string_view unit) noexcept {
  const unsigned scale = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;
  const auto scaled = static_cast<std::uint64_t>(value * scale + 0.5); // NOLINT(bugprone-incorrect-roundings)
  return {decimal(scaled / scale), decimals != 0 ? "." : "", decimal(scaled % scale, decimals), unit};
}

/// To three digits, in the unit that suits it.
PHASETRACE_DETAIL_COLD inline short_text time_text(std::int64_t ns) noexcept {
  double value = static_cast<double>(ns) * (ns < 0 ? -1 : 1);
  std::string_view unit;
  for (const std::string_view larger : {" us", " ms", " s"}) {
    if (value >= 999.5) {
      value /= 1e3;
      unit = larger;
    }
  }
  const unsigned decimals = unit.empty() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return {ns < 0 ? "-" : "", with_decimals(value, decimals, unit.empty() ? " ns" : unit)};
}

PHASETRACE_DETAIL_COLD inline short_text percent_text(std::int64_t part, std::int64_t whole) noexcept {
  const double percent = whole > 0 ? 100.0 * static_cast<double>(part) / static_cast<double>(whole) : 0;
  const double size = percent < 0 ? -percent : percent;
  return {percent < 0 ? "-" : "", with_decimals(size < 1e16 ? size : 1e16, 1, "%")};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
