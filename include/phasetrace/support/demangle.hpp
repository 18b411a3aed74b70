// Turning a C++ symbol into the name that its author wrote.
#pragma once

#include <phasetrace/platform/cxx_abi.hpp>
#include <phasetrace/support/parse.hpp>

#include <cstddef>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// False for the usual expansion, of a bare parameter such as `T&&...`, which repeats nothing.
inline bool expands_pattern(std::string_view rest) noexcept {
  if (!starts_with(rest, "Dp") && !starts_with(rest, "sp"))
    return false;
  const std::size_t pattern = rest.find_first_not_of("ORKPV", 2);
  return pattern != std::string_view::npos && rest[pattern] != 'T';
}

/// A generous estimate of a symbol's demangled length.
///
/// A symbol refers back to its own parts, so a few hundred bytes can stand for gigabytes: nested pairs of
/// pairs do. Each part is complete before the first reference to it or to a later part, and is no longer than
/// the longest stretch before that reference. The expansion of a pack repeats a pattern, which may hold
/// another expansion, once for each of its elements; and each element took at least a byte.
PHASETRACE_DETAIL_COLD inline double demangled_size_bound(std::string_view symbol) noexcept {
  double size = 0, longest_argument = 0, repeats = 1;
  const std::size_t first_pack = symbol.find('J');
  // A reference has at most two digits.
  float part_bounds[36 * 36 + 1];
  std::size_t known_parts = 0;
  for (std::size_t at = 0; at < symbol.size(); ++at, ++size) {
    if (at > first_pack && expands_pattern(symbol.substr(at)))
      repeats *= static_cast<double>(at - first_pack);
    if (symbol[at] != 'S' && symbol[at] != 'T')
      continue;
    std::size_t end = at + 1, part = 0;
    for (; end < symbol.size() && end < at + 3 &&
           (is_digit(symbol[end]) || (symbol[end] >= 'A' && symbol[end] <= 'Z'));
         ++end)
      part = part * 36 +
             static_cast<std::size_t>(is_digit(symbol[end]) ? symbol[end] - '0' : symbol[end] - 'A' + 10);
    if (end == symbol.size() || symbol[end] != '_')
      continue;
    part += end > at + 1 ? 1 : 0;
    if (symbol[at] == 'T') {
      longest_argument = longest_argument > 0 ? longest_argument : size;
      size += longest_argument;
    } else {
      for (; known_parts <= part; ++known_parts)
        part_bounds[known_parts] = static_cast<float>(size < 1e30 ? size : 1e30);
      size += static_cast<double>(part_bounds[part]);
    }
  }
  return size * repeats;
}

inline constexpr double largest_demangled_bound = 1e8;

/// Null for anything but a symbol of reasonable size, and when there is no memory. Free the result. `symbol`
/// has a zero after it.
inline char* demangle(std::string_view symbol) noexcept {
  if (!starts_with(symbol, "_Z") || symbol.find('\0') != std::string_view::npos ||
      demangled_size_bound(symbol) > largest_demangled_bound)
    return nullptr;
  return os::demangle(symbol.data());
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
