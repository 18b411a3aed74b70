// Choosing traced calls by their categories, with rules such as `parser,opt.*,-opt.dce`.
#pragma once

#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/text.hpp>
#include <phasetrace/support/wildcard.hpp>

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// Names the categories of a `traced` function or a `trace_event`, with commas between. Borrows the text.
template <class Text>
struct categories {
  const Text& text;
};

template <class Text>
categories(const Text&) -> categories<Text>;

namespace detail {

struct category_rule {
  std::string_view pattern;
  bool excludes;

  /// Takes the first rule off `rules`. Its pattern is empty if there is nothing before the comma.
  static category_rule take(std::string_view& rules) noexcept {
    const std::string_view rule = trimmed(take_item(rules, ','));
    const bool excludes = starts_with(rule, "-");
    return {rule == "1" ? "*" : rule.substr(excludes ? 1 : 0), excludes};
  }

  /// A site with no category has one with an empty name, which only `*` matches.
  bool matches_any(std::string_view site_categories) const noexcept {
    do {
      if (!pattern.empty() && matches_pattern(pattern, trimmed(take_item(site_categories, ','))))
        return true;
    } while (!pattern.empty() && !site_categories.empty());
    return false;
  }
};

/// The last rule that matches decides. Rules that begin by excluding start from everything.
inline bool rules_choose(std::string_view rules, std::string_view site_categories) noexcept {
  rules.remove_prefix(std::min(rules.find_first_not_of(", \t"), rules.size()));
  bool chosen = starts_with(rules, "-");
  while (!rules.empty()) {
    const category_rule rule = category_rule::take(rules);
    if (rule.matches_any(site_categories))
      chosen = !rule.excludes;
  }
  return chosen;
}

/// A blank, a `;` or an `=` in a pattern, or a bare number, is more likely a slip than a category.
inline bool are_valid_rules(std::string_view rules) noexcept {
  bool has_pattern = false;
  while (!rules.empty()) {
    const category_rule rule = category_rule::take(rules);
    if (rule.pattern.empty() && !rule.excludes)
      continue;
    if (rule.pattern.find_first_of(" \t\r\n;=\"'") != std::string_view::npos ||
        std::all_of(rule.pattern.begin(), rule.pattern.end(), is_digit))
      return false;
    has_pattern = true;
  }
  return has_pattern;
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
