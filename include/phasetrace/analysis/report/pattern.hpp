// A user's regular expression.
#pragma once

#include <phasetrace/analysis/report/pattern_limits.hpp>
#include <phasetrace/platform/programs.hpp>
#include <phasetrace/support/result.hpp>
#include <phasetrace/support/utf8.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class pattern {
public:
  /// Accepts POSIX extended syntax, plus `\d`.
  static result<pattern> compile(std::string_view text) {
    const std::vector<std::string> tokens = tokens_of(text);
    if (const std::string_view excess = pattern_limits::excess_in(tokens); !excess.empty())
      return failure{"the regular expression \"" + std::string{utf8_prefix(text, 40)} +
                     (text.size() > 40 ? "..." : "") + "\" is too complex: " + std::string{excess}};
    std::string spelled;
    for (const std::string& token : tokens)
      spelled += token;
    fixed_text<127> reason;
    os::regular_expression* compiled = os::compile_expression(spelled.c_str(), reason);
    if (compiled == nullptr)
      return failure{'"' + std::string{text} + "\" is not a regular expression: " + reason.c_str()};
    pattern made;
    made.compiled_.reset(compiled, os::free_expression);
    return made;
  }

  bool is_found_in(std::string_view text) const {
    return os::is_found_in(*compiled_, std::string{text}.c_str());
  }

private:
  pattern() = default;

  /// A character, an escape, a bracket expression and a bound such as `{2,5}` are one token each. `\d` is
  /// expanded to `[0-9]`, because the C library would silently treat it as the letter d.
  static std::vector<std::string> tokens_of(std::string_view text) {
    std::vector<std::string> tokens;
    // The first position at which `]` can close the current bracket expression, or 0 outside brackets.
    // Directly after `[` or `[^`, a `]` is a literal character.
    std::size_t closes_from = 0;
    for (std::size_t at = 0; at < text.size();) {
      const std::string_view two = text.substr(at, 2);
      const bool in_brackets = closes_from != 0;
      std::size_t size = two == "\\d" || (two[0] == '\\' && !in_brackets) ? 2 : 1;
      if (in_brackets && two == "[:")
        size = std::min(text.find(":]", at), text.size()) + 2 - at;
      else if (in_brackets && two[0] == ']' && at >= closes_from)
        closes_from = 0;
      else if (!in_brackets && two[0] == '[')
        closes_from = at + (two == "[^" ? 3 : 2);
      else if (!in_brackets && two[0] == '{')
        size = std::min(text.find_first_not_of("0123456789,", at + 1), text.size()) - at;
      size += !in_brackets && two[0] == '{' && text.substr(at + size, 1) == "}" ? 1U : 0U;
      (in_brackets ? tokens.back() : tokens.emplace_back()) += two != "\\d"  ? text.substr(at, size)
                                                               : in_brackets ? "0-9"
                                                                             : "[0-9]";
      at += size;
    }
    return tokens;
  }

  std::shared_ptr<os::regular_expression> compiled_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
