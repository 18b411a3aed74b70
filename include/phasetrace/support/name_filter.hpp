// Filters such as `parser,opt*@main,-opt.dce`, which choose the sampler's phases and the traced calls.
//
// A rule is `NAME` or `NAME@SUBJECT`, where `*` stands for any text, and an omitted part matches anything. A
// rule that starts with `-` excludes. The last rule that matches decides. If no rule matches, the name is
// chosen only if the first rule excludes, or there are no rules.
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

struct filter_rule {
  /// Without its `-`.
  std::string_view text;
  bool excludes;

  /// Removes the next rule from `rules`, and stores it in this object. Returns false if there is none. Empty
  /// items between commas are skipped.
  PHASETRACE_DETAIL_OUT_OF_LINE bool take(std::string_view& rules) noexcept {
    for (text = {}; text.empty() && !rules.empty();)
      text = trimmed(take_item(rules, ','));
    if (text.empty())
      return false;
    excludes = text[0] == '-';
    text.remove_prefix(excludes ? 1 : 0);
    return true;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE bool matches(std::string_view name, std::string_view subject) const noexcept {
    std::string_view rest = text;
    const std::string_view wanted_name = trimmed(take_item(rest, '@')), wanted_subject = trimmed(rest);
    return (wanted_name.empty() || matches_pattern(wanted_name, name)) &&
           (wanted_subject.empty() || matches_pattern(wanted_subject, subject));
  }
};

/// Whether the filter chooses an item. `matches(rule)` says whether a rule applies to that item.
template <class Matches>
bool filter_chooses(std::string_view rules, Matches matches) noexcept {
  bool is_first = true, chosen = true;
  for (filter_rule rule{}; rule.take(rules); is_first = false) {
    if (matches(rule))
      chosen = !rule.excludes;
    else if (is_first)
      chosen = rule.excludes;
  }
  return chosen;
}

inline bool filter_chooses(std::string_view rules, std::string_view name, std::string_view subject) noexcept {
  return filter_chooses(rules, [&](const filter_rule& rule) { return rule.matches(name, subject); });
}

/// Every rule must name something.
inline bool is_valid_filter(std::string_view rules) noexcept {
  for (filter_rule rule{}; rule.take(rules);)
    if (rule.text.empty() || ends_with(rule.text, "@"))
      return false;
  return true;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
