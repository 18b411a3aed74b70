// Turning a C++ symbol into the name that its author wrote.
#pragma once

#include <phasetrace/support/parse.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cxxabi.h>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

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
inline double demangled_size_bound(std::string_view symbol) {
  double size = 0, longest_argument = 0, repeats = 1;
  const std::size_t first_pack = symbol.find('J');
  std::vector<double> part_bounds;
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
      part_bounds.resize(std::max(part_bounds.size(), part + 1), size);
      size += part_bounds[part];
    }
  }
  return size * repeats;
}

/// Anything but a symbol of reasonable size comes back as it is.
inline std::string demangled(std::string_view symbol) {
  constexpr double largest_bound = 1e8;
  std::string text{symbol};
  if (!starts_with(symbol, "_Z") || symbol.find('\0') != std::string_view::npos ||
      demangled_size_bound(symbol) > largest_bound)
    return text;
  const std::unique_ptr<char, void (*)(void*)> plain{
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), std::free};
  return plain != nullptr ? plain.get() : text;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
