// Reading values as people type them, whatever the locale.
#pragma once

#include <phasetrace/support/finite.hpp>

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline bool starts_with(std::string_view text, std::string_view start) noexcept {
  return text.substr(0, start.size()) == start;
}

inline bool ends_with(std::string_view text, std::string_view end) noexcept {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

constexpr bool is_digit(char character) noexcept { return character >= '0' && character <= '9'; }

/// Also drops the carriage return that a file of settings saved on Windows leaves behind.
PHASETRACE_DETAIL_OUT_OF_LINE inline std::string_view trimmed(std::string_view text) noexcept {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t start = text.find_first_not_of(blanks);
  text.remove_prefix(start < text.size() ? start : text.size());
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

constexpr char lower_case(char character) noexcept {
  return character >= 'A' && character <= 'Z' ? static_cast<char>(character - 'A' + 'a') : character;
}

/// Whether `text` equals `word`, ignoring letter case and surrounding blanks. `word` must be in lower case.
PHASETRACE_DETAIL_OUT_OF_LINE inline bool is_word(std::string_view text, std::string_view word) noexcept {
  text = trimmed(text);
  for (std::size_t at = 0; at < text.size() && at < word.size(); ++at)
    if (lower_case(text[at]) != word[at])
      return false;
  return text.size() == word.size();
}

/// What follows the last slash.
inline std::string_view file_name_of(std::string_view path) noexcept {
  return path.substr(path.rfind('/') + 1);
}

PHASETRACE_DETAIL_OUT_OF_LINE inline std::optional<bool> parse_switch(std::string_view text) noexcept {
  for (const char* word : {"", "0", "off", "false", "no"})
    if (is_word(text, word))
      return false;
  for (const char* word : {"1", "on", "true", "yes"})
    if (is_word(text, word))
      return true;
  return std::nullopt;
}

/// A finite number that is not negative, such as `100`, `0.5` or `1e3`.
PHASETRACE_DETAIL_COLD inline std::optional<double> parse_number(std::string_view text) noexcept {
  text = trimmed(text);
  const auto take = [&text](char wanted) {
    const bool found = !text.empty() && text[0] == wanted;
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto take_digits = [&text](double& value) {
    int count = 0;
    for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1), ++count)
      value = value * 10 + (text[0] - '0');
    return count;
  };
  double digits = 0, exponent = 0;
  take('+');
  const int whole = take_digits(digits);
  const int decimals = take('.') ? take_digits(digits) : 0;
  if (take('e') || take('E')) {
    const bool negative = !take('+') && take('-');
    if (take_digits(exponent) == 0)
      return std::nullopt;
    exponent = negative ? -exponent : exponent;
  }
  exponent -= decimals;
  double power = 1;
  for (int step = 0; step < exponent * (exponent < 0 ? -1 : 1) && is_finite(power); ++step)
    power *= 10;
  const double value = exponent < 0 ? digits / power : digits * power;
  if (whole + decimals == 0 || !text.empty() || !is_finite(value))
    return std::nullopt;
  return value;
}

/// Returns the text before the first `separator`, and removes that text and the separator from `list`.
constexpr std::string_view take_item(std::string_view& list, char separator) noexcept {
  const std::string_view item = list.substr(0, list.find(separator));
  list.remove_prefix(item.size() + (item.size() < list.size() ? 1 : 0));
  return item;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
