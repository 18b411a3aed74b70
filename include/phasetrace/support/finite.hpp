// Telling numbers from infinities and NaNs.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

// These test the bits, so that they also work in a host built with -ffast-math.

inline bool is_finite(double value) noexcept {
  return (load_bytes<std::uint64_t>(&value) >> 52U & 0x7FFU) != 0x7FFU;
}

inline bool is_nan(double value) noexcept {
  return !is_finite(value) && load_bytes<std::uint64_t>(&value) << 12U != 0;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
