// Words for a command that the user may paste into a shell.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Passes the quoted word to `put(std::string_view)` piece by piece.
template <class Put>
void quote_for_shell(std::string_view word, Put put) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./+,:@";
  if (!word.empty() && word.find_first_not_of(plain) == std::string_view::npos)
    return put(word);
  put("'");
  for (const char& each : word)
    put(each == '\'' ? std::string_view{"'\\''"} : std::string_view{&each, 1});
  put("'");
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
