// Shortening a long name so that it stays distinct from other names and keeps its family.
#pragma once

#include <phasetrace/analysis/symbols/family_name.hpp>
#include <phasetrace/support/hash.hpp>
#include <phasetrace/support/utf8.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns a mark such as "...#1a2b3c4d", whose digits are a hash of the whole name.
inline std::string cut_mark(std::string_view name) {
  std::string mark = "...#";
  for (std::uint64_t bits = hash_bytes(name); mark.size() < 12; bits <<= 4U)
    mark += "0123456789abcdef"[bits >> 60U];
  return mark;
}

/// Shortens `name` to at most `limit` bytes. A template loses its arguments, as in
/// `std::tuple<std::pair...#1a2b3c4d>::get<$>`. Other text, or a template that would still be too long, is
/// cut off at the end.
inline std::string shortened_name(std::string_view name, std::size_t limit) {
  if (name.size() <= limit)
    return std::string{name};
  constexpr std::size_t longest_start = 100;
  const std::string mark = cut_mark(name);
  std::string family = family_name(name);
  const std::size_t bracket = family.find("<$>");
  if (bracket == std::string::npos || family.size() + longest_start + mark.size() > limit)
    return std::string{utf8_prefix(name, limit - mark.size())} + mark;
  const std::string_view start = utf8_prefix(name.substr(bracket + 1), longest_start);
  return family.replace(bracket + 1, 1, std::string{start.substr(0, start.find_first_of("<>()'\""))} + mark);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
