// Words for a command that the user may paste into a shell.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline std::string shell_quoted(std::string_view word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./+,:@";
  if (!word.empty() && word.find_first_not_of(plain) == std::string_view::npos)
    return std::string{word};
  std::string quoted = "'";
  for (const char each : word)
    quoted += each == '\'' ? std::string{"'\\''"} : std::string{each};
  return quoted + "'";
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
