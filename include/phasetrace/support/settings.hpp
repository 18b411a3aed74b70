// Settings from environment variables. For a bad value, the default is used, with one warning that names the
// variable.
#pragma once

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/parse.hpp>

#include <optional>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

PHASETRACE_DETAIL_COLD inline std::string_view text_setting(const char* variable) noexcept {
  return trimmed(os::environment_variable(variable));
}

PHASETRACE_DETAIL_COLD inline void warn_of_bad_setting(const char* variable,
                                                       std::string_view expected) noexcept {
  warn({variable, "=\"", text_setting(variable), "\" is not ", expected, "; using the default"});
}

PHASETRACE_DETAIL_COLD inline bool switch_setting(const char* variable) noexcept {
  const std::optional<bool> value = parse_switch(text_setting(variable));
  if (!value)
    warn_of_bad_setting(variable, "one of 1, on, true, yes, 0, off, false, no");
  return value.value_or(false);
}

struct number_range {
  double least, most;
  const char* in_words;

  bool holds(double value) const noexcept { return value >= least && value <= most; }
};

/// `otherwise` if it is unset, or not in the range.
PHASETRACE_DETAIL_COLD inline double number_setting(const char* variable, const number_range& range,
                                                    double otherwise) noexcept {
  if (text_setting(variable).empty())
    return otherwise;
  const std::optional<double> value = parse_number(text_setting(variable));
  if (value && range.holds(*value))
    return *value;
  warn_of_bad_setting(variable, range.in_words);
  return otherwise;
}

/// Removes a leading `~` from the path, and returns the home folder that it stands for. No shell has expanded
/// the `~` if the path came from a settings file, or followed an `=`.
inline std::string_view take_home(std::string_view& path) noexcept {
  const std::string_view home = os::environment_variable(os::home_variable);
  if (home.empty() || path.substr(0, path.find_first_of(os::path_separators)) != "~")
    return {};
  path.remove_prefix(1);
  return home;
}

/// The result usually points into `path`. A value that does not fit there is returned unexpanded, and the
/// system will reject it as too long.
PHASETRACE_DETAIL_COLD inline std::string_view path_setting(const char* variable, path_text& path) noexcept {
  std::string_view rest = text_setting(variable);
  const std::string_view home = take_home(rest);
  path.assign({home, rest});
  return path.is_cut() ? text_setting(variable) : path.view();
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
