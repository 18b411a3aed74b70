// Settings from environment variables. A bad value gets one warning that names the variable, and the default.
#pragma once

#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/platform/posix/process.hpp>
#include <phasetrace/support/parse.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline std::string_view text_setting(const char* variable) noexcept {
  return trimmed(os::environment_variable(variable));
}

inline void warn_of_bad_setting(const char* variable, std::string_view expected) noexcept {
  os::warn({variable, "=\"", text_setting(variable), "\" is not ", expected, "; using the default"});
}

inline bool switch_setting(const char* variable) {
  const std::optional<bool> value = parse_switch(text_setting(variable));
  if (!value)
    warn_of_bad_setting(variable, "one of 1, on, true, yes, 0, off, false, no");
  return value.value_or(false);
}

/// Nothing if it is unset, or not a number from `least` to `most`, which `expected` says in words.
inline std::optional<double> number_setting(const char* variable, double least, double most,
                                            std::string_view expected) {
  if (text_setting(variable).empty())
    return std::nullopt;
  const std::optional<double> value = parse_number(text_setting(variable));
  if (value && *value >= least && *value <= most)
    return value;
  warn_of_bad_setting(variable, expected);
  return std::nullopt;
}

/// Expands a leading `~`, which no shell has done if the path came from a file of settings or after an `=`.
inline std::string with_home_expanded(std::string_view path) {
  const std::string_view home = os::environment_variable("HOME");
  if (home.empty() || (path != "~" && !starts_with(path, "~/")))
    return std::string{path};
  return std::string{home}.append(path.substr(1));
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
