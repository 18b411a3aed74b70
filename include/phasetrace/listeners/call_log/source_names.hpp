// Extracting the names of a traced function's arguments from the macro's stringized argument list.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/signature.hpp>
#include <phasetrace/support/text_buffer.hpp>

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Takes the first expression off a macro's arguments.
PHASETRACE_DETAIL_OUT_OF_LINE inline std::string_view take_expression(std::string_view& list,
                                                                      bool angles_are_brackets) noexcept {
  std::size_t size = 0;
  while (size < list.size() && list[size] != ',')
    size += group_size(list.substr(size), angles_are_brackets);
  const std::string_view expression = list.substr(0, size);
  list.remove_prefix(std::min(size + 1, list.size()));
  return trimmed(expression);
}

PHASETRACE_DETAIL_OUT_OF_LINE inline std::size_t count_expressions(std::string_view list,
                                                                   bool angles_are_brackets) noexcept {
  std::size_t count = 0;
  for (; !list.empty(); ++count)
    take_expression(list, angles_are_brackets);
  return count;
}

/// Appends a name and a zero byte for each of the `count` values that the expressions in `list` produced. A
/// pack expansion accounts for all the values that the other expressions do not, and only its first value
/// gets a name.
inline void append_argument_names(text_buffer& names, std::string_view list, std::size_t count) noexcept {
  // `a<b, c>d` is two expressions, and `f<b, c>(d)` is one. The number of values shows which reading is
  // right, unless there is a pack expansion.
  const bool angles_are_brackets =
      count_expressions(list, false) != count || list.find("...") != std::string_view::npos;
  while (!list.empty() && count != 0) {
    const std::string_view expression = take_expression(list, angles_are_brackets);
    const std::size_t values = ends_with(expression, "...")
                                   ? count - std::min(count, count_expressions(list, angles_are_brackets))
                                   : 1;
    names.append(values != 0 ? expression : "");
    names.append(values, '\0');
    count -= values;
  }
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
