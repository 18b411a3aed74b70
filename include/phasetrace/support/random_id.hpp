// Random ids that no other process is likely to choose.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/fixed_text.hpp>

#include <cstddef>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// From 1 to 16 hexadecimal digits.
inline short_text random_id(std::size_t digits) noexcept {
  return digits_of(os::random_bits() >> (64 - 4 * digits), digits, 16);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
