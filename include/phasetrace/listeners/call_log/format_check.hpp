// Validating a format string before fmt sees it. In a build without exceptions, fmt ends the program on an
// invalid format.
#pragma once

#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/utf8.hpp>

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The format specifications that are valid for one argument.
struct field_rules {
  /// The valid presentation types.
  std::string_view types = "s";
  bool takes_sign = false, takes_zeros = false, takes_precision = true;
  /// Whether the argument can be another field's width or precision.
  bool is_width = false;
  /// The argument's type has its own formatter, so any specification is accepted here.
  bool is_open = false;
};

inline constexpr int widest_field = 100'000;

/// For a number or a type with its own formatter; the default rules are for text.
template <class Value>
field_rules rules_for([[maybe_unused]] const Value& value) noexcept {
  if constexpr (std::is_same_v<Value, bool>)
    return {"sdxXobB", false, false, false};
  else if constexpr (std::is_same_v<Value, char>)
    return {"cdxXobB", false, false, false};
  else if constexpr (std::is_integral_v<Value>)
    return {"dxXobB", std::is_signed_v<Value>, true, false,
            static_cast<unsigned long long>(+value) <= widest_field};
  else if constexpr (std::is_floating_point_v<Value>)
    return {"aAeEfFgG", true, true, true};
  else
    return {"", false, false, false, false, true};
}

/// Accepts only formats that every supported version of fmt accepts. So it rejects a few rare forms that some
/// versions allow.
class format_check {
public:
  format_check(std::string_view format, std::initializer_list<field_rules> arguments) noexcept
      : rest_{format}, arguments_(arguments) {}

  bool passes() noexcept {
    while (!rest_.empty()) {
      if (take_one_of("{")) {
        if (!take_one_of("{") && !take_field())
          return false;
      } else if (take_one_of("}")) {
        if (!take_one_of("}"))
          return false;
      } else {
        rest_.remove_prefix(1);
      }
    }
    return next_automatic_ == 0 || !has_numbered_;
  }

private:
  bool take_one_of(std::string_view characters) noexcept {
    const bool found = !rest_.empty() && characters.find(rest_[0]) != std::string_view::npos;
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  /// Returns -1 if there is no number. It stops early in a huge number, whose remaining digits then fail the
  /// check.
  int take_number() noexcept {
    if (take_one_of("0"))
      return 0;
    int number = -1;
    for (; !rest_.empty() && is_digit(rest_[0]) && number <= widest_field / 10; rest_.remove_prefix(1))
      number = (number < 0 ? 0 : number * 10) + (rest_[0] - '0');
    return number;
  }

  const field_rules* take_argument() noexcept {
    const int number = take_number();
    has_numbered_ |= number >= 0;
    const std::size_t index = number >= 0 ? static_cast<std::size_t>(number) : next_automatic_++;
    return index < arguments_.size() ? arguments_.begin() + index : nullptr;
  }

  bool take_field() noexcept {
    const field_rules* rules = take_argument();
    return rules != nullptr && (!take_one_of(":") || take_specification(*rules)) && take_one_of("}");
  }

  /// Call after the nested field's `{`.
  bool take_nested_width() noexcept {
    const field_rules* rules = take_argument();
    return rules != nullptr && rules->is_width && take_one_of("}");
  }

  /// [[fill]align][sign][#][0][width][.precision][type]
  bool take_specification(const field_rules& rules) noexcept {
    if (rules.is_open) {
      while (!rest_.empty() && rest_[0] != '}')
        if (!take_one_of("{"))
          rest_.remove_prefix(1);
        else if (!take_nested_width())
          return false;
      return true;
    }
    if (rest_.empty())
      return false;
    const utf8_character fill = decode_utf8(rest_);
    if (fill.valid && fill.code != '{' && fill.code != '}' &&
        rest_.find_first_of("<>^", fill.size) == fill.size)
      rest_.remove_prefix(fill.size);
    take_one_of("<>^");
    if (take_one_of("+- ") && !rules.takes_sign)
      return false;
    for (const char* flag : {"#", "0"})
      if (take_one_of(flag) && !rules.takes_zeros)
        return false;
    if (take_one_of("{") ? !take_nested_width() : take_number() == 0)
      return false;
    if (take_one_of(".") &&
        (!rules.takes_precision || (take_one_of("{") ? !take_nested_width() : take_number() < 0)))
      return false;
    take_one_of(rules.types);
    return true;
  }

  std::string_view rest_;
  std::initializer_list<field_rules> arguments_;
  std::size_t next_automatic_ = 0;
  bool has_numbered_ = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
