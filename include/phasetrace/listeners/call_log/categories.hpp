// Choosing traced calls by their categories, with rules such as `parser,opt.*,-opt.dce`.
#pragma once

#include <phasetrace/support/name_filter.hpp>
#include <phasetrace/support/text.hpp>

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

/// A site with no category counts as having one category with an empty name, which only `*` matches. The rule
/// `1` means `*`.
PHASETRACE_DETAIL_OUT_OF_LINE inline bool rules_choose(std::string_view rules,
                                                       std::string_view site_categories) noexcept {
  return filter_chooses(rules, [site_categories](const filter_rule& rule) {
    std::string_view rest = site_categories;
    do {
      std::string_view category = trimmed(take_item(rest, ','));
      const std::string_view name = take_item(category, '@');
      if (rule.text == "1" || rule.matches(name, category))
        return true;
    } while (!rest.empty());
    return false;
  });
}

/// Rejects a rule that contains a blank, a `;`, an `=` or a quote, or that is a bare number other than 1.
/// Such a rule is more likely a mistake than a category.
inline bool are_valid_rules(std::string_view rules) noexcept {
  bool has_rule = false;
  for (filter_rule rule{}; rule.take(rules); has_rule = true) {
    const bool is_number = rule.text.find_first_not_of("0123456789") == std::string_view::npos;
    if (rule.text.find_first_of(" \t\r\n;=\"'") != std::string_view::npos ||
        (is_number && (rule.text != "1" || rule.excludes)))
      return false;
  }
  return has_rule;
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
