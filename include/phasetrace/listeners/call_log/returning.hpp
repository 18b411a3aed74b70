// How PHASETRACE_RETURN logs a result without changing what is returned.
//
// The macro contains two `return` statements, and `if constexpr` keeps one of them:
//
// - The expression is returned *as written* if it is a single name or number. Such an expression is safe to
//   evaluate twice, and a local variable must be returned by name so that it is moved. The same goes for a
//   result that cannot pass through a function: void, or an immovable object.
// - Any other expression is evaluated once, and passes through the overloaded comma operator below.
//
// Outside a template, the discarded statement must compile too. `result_tap::get` returns an `any_result` for
// that purpose.
#pragma once

#include <phasetrace/listeners/call_log/body.hpp>

#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

constexpr bool is_one_word(std::string_view expression) noexcept {
  return !expression.empty() && is_word_character(expression[0]) &&
         token_size(expression) == expression.size();
}

/// Converts to any return type. It is used only in the discarded statement, and never runs. The cv-qualifiers
/// make overload resolution prefer a constructor that takes anything to these conversions, and the conversion
/// to a value to the conversion to a reference.
struct any_result {
  template <class Result>
  operator Result() const {
    PHASETRACE_DETAIL_UNREACHABLE();
  }
  template <class Result>
  operator Result&() const volatile {
    PHASETRACE_DETAIL_UNREACHABLE();
  }
};

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// `Expression` is `decltype((expression))`. Use it as `(expression, result_tap{body}).get()`. The comma
/// operator is used because, unlike a function call, it also compiles when the expression has type void.
template <class Expression, bool IsOneWord>
class result_tap {
  using plain = std::remove_reference_t<Expression>;
  /// A bit-field binds only to a reference to const.
  using parameter = std::conditional_t<std::is_lvalue_reference_v<Expression>, const plain&, plain&&>;
  static constexpr bool can_pass = std::is_convertible_v<Expression, Expression>;
  static constexpr bool gives_result =
      IsOneWord ? std::is_lvalue_reference_v<Expression> && std::is_scalar_v<plain> : can_pass;

public:
  static constexpr bool is_as_written = IsOneWord || !can_pass;

  PHASETRACE_DETAIL_HOT explicit result_tap(traced_body& body) noexcept : body_{body} {}

  PHASETRACE_DETAIL_HOT friend result_tap operator,(parameter result, result_tap tap) noexcept {
    tap.body_.set_result(result);
    if constexpr (std::is_function_v<plain>)
      tap.result_ = &result;
    else
      tap.result_ = const_cast<plain*>(std::addressof(result));
    return tap;
  }

  /// For a result that is returned as written and is not one word.
  PHASETRACE_DETAIL_HOT void set_type_name() const noexcept { body_.set_result(name_only<plain>{}); }

  PHASETRACE_DETAIL_HOT std::conditional_t<gives_result, Expression, any_result&> get() const {
    if constexpr (gives_result)
      return static_cast<Expression&&>(*result_);
    else
      PHASETRACE_DETAIL_UNREACHABLE();
  }

private:
  traced_body& body_;
  plain* result_ = nullptr;
};

template <bool IsOneWord>
class result_tap<void, IsOneWord> {
public:
  static constexpr bool is_as_written = true;

  explicit result_tap(traced_body& /*body*/) noexcept {}
  void set_type_name() const noexcept {}
  void get() const noexcept {}
};

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
