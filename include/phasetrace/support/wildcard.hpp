// Patterns in which `*` stands for any text.
#pragma once

#include <phasetrace/support/parse.hpp>

#include <cstddef>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline bool matches_pattern(std::string_view pattern, std::string_view text) noexcept {
  const std::size_t first_star = pattern.find('*'), last_star = pattern.rfind('*');
  if (first_star == std::string_view::npos)
    return pattern == text;
  const std::string_view start = pattern.substr(0, first_star), end = pattern.substr(last_star + 1);
  if (text.size() < start.size() + end.size() || !starts_with(text, start) || !ends_with(text, end))
    return false;
  text = text.substr(start.size(), text.size() - start.size() - end.size());
  for (pattern = pattern.substr(first_star, last_star - first_star); !pattern.empty();) {
    const std::string_view part = take_item(pattern, '*');
    const std::size_t found = text.find(part);
    if (found == std::string_view::npos)
      return false;
    text.remove_prefix(found + part.size());
  }
  return true;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
