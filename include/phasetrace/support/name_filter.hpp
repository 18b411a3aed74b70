// Choosing captures by phase and subject, with rules such as `codegen,opt*@main,-verify`.
#pragma once

#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/wildcard.hpp>

#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Borrows its rules.
class capture_filter {
public:
  explicit capture_filter(std::string_view rules) noexcept : rules_{trimmed(rules)} {}

  /// Every rule must name something; nothing at all between two commas is no rule.
  static bool is_valid(std::string_view rules) noexcept {
    while (!rules.empty()) {
      const std::string_view text = trimmed(take_item(rules, ','));
      if (text == "-" || ends_with(text, "@"))
        return false;
    }
    return true;
  }

  /// The last rule that matches decides. If the first rule excludes, or there is none, the rest is chosen.
  bool chooses(std::string_view phase, std::string_view subject) const noexcept {
    bool is_first = true, chosen = true;
    for (std::string_view rest = rules_; !rest.empty();) {
      std::string_view rule = trimmed(take_item(rest, ','));
      if (rule.empty())
        continue;
      const bool excludes = starts_with(rule, "-");
      rule.remove_prefix(excludes ? 1 : 0);
      chosen = is_first ? excludes : chosen;
      is_first = false;
      const std::string_view wanted_phase = take_item(rule, '@');
      if (matches(wanted_phase, phase) && matches(rule, subject))
        chosen = !excludes;
    }
    return chosen;
  }

private:
  /// A part that is left out matches anything.
  static bool matches(std::string_view pattern, std::string_view text) noexcept {
    return trimmed(pattern).empty() || matches_pattern(trimmed(pattern), text);
  }

  std::string_view rules_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
