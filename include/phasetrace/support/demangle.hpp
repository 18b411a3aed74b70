// Turning a C++ symbol into the name that its author wrote.
#pragma once

#include <phasetrace/platform/cxx_abi.hpp>
#include <phasetrace/support/parse.hpp>

#include <cstddef>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Whether `rest` starts with a pack expansion that can multiply the demangled size. False for the usual
/// expansion of a bare parameter, such as `T&&...`, which repeats nothing.
inline bool expands_pattern(std::string_view rest) noexcept {
  if (!starts_with(rest, "Dp") && !starts_with(rest, "sp"))
    return false;
  const std::size_t pattern = rest.find_first_not_of("ORKPV", 2);
  return pattern != std::string_view::npos && rest[pattern] != 'T';
}

/// A generous estimate of a symbol's demangled length.
///
/// A mangled symbol refers back to its own parts through substitutions, so a few hundred bytes can expand to
/// gigabytes, as with nested pairs of pairs. Two facts give the bound:
///
/// - A part is complete before the first reference to it or to a later part. So it is no longer than the
///   demangled text before that reference.
/// - A pack expansion repeats its pattern, which may contain another expansion, once for each element of the
///   pack. Each element takes at least one byte of the symbol.
PHASETRACE_DETAIL_COLD inline double demangled_size_bound(std::string_view symbol) noexcept {
  double size = 0, longest_argument = 0, repeats = 1;
  const std::size_t first_pack = symbol.find('J');
  // A substitution's index has at most two base-36 digits here.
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

/// Returns null if `symbol` is not a mangled name, if the result could be too large, or when there is no
/// memory. The caller must free the result. `symbol` must be null-terminated.
inline char* demangle(std::string_view symbol) noexcept {
  if (!starts_with(symbol, "_Z") || symbol.find('\0') != std::string_view::npos ||
      demangled_size_bound(symbol) > largest_demangled_bound)
    return nullptr;
  return os::demangle(symbol.data());
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
