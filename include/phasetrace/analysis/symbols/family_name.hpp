// The name that all instantiations of a template or generic share.
#pragma once

#include <phasetrace/support/parse.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// `rest` is the text after the word `operator`. Returns the length of the operator token that it starts
/// with, or 0 unless that token contains an angle bracket.
inline std::size_t angled_operator_size(std::string_view rest) noexcept {
  // "operator<<int>" is operator< with the template argument int, and "operator<<<int>" is operator<<.
  const bool opens_arguments = starts_with(rest, "<<") && rest.size() > 2 &&
                               std::string_view{"<=( >,"}.find(rest[2]) == std::string_view::npos;
  for (const std::string_view sign : {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"})
    if (starts_with(rest, sign))
      return opens_arguments ? 1 : sign.size();
  return 0;
}

/// Returns the length of the character or string literal at `at`, such as `'>'`, or 0 if there is none. A
/// demangler's `'lambda'` and Rust's lifetime `'a` are not literals.
inline std::size_t literal_size(std::string_view name, std::size_t at) noexcept {
  const char quote = name[at];
  const bool closes_word =
      ends_with(name.substr(0, at), "'lambda") || ends_with(name.substr(0, at), "'unnamed");
  if (quote != '"' && (quote != '\'' || closes_word))
    return 0;
  std::size_t end = at + 1;
  while (end < name.size() && name[end] != quote && (quote == '"' || end == at + 1 || name[at + 1] == '\\'))
    end += name[end] == '\\' ? 2U : 1U;
  return end < name.size() && name[end] == quote ? end + 1 - at : 0;
}

/// Whether the `<` at `at` opens part of a Rust path instead of generic arguments, as in
/// `<Vec<T> as Drop>::drop` and `vec::<impl Vec<T>>::len`.
inline bool opens_rust_path(std::string_view name, std::size_t at) noexcept {
  return name.find_first_not_of('<') > at || starts_with(name.substr(at), "<impl ");
}

/// Whether a parenthesis that follows `before` opens the arguments of a D template, or a `decltype`
/// expression in a return type, in which `<` is an operator.
inline bool opens_arguments_or_expression(std::string_view before) noexcept {
  return (ends_with(before, "!") && !ends_with(before, "operator!")) || ends_with(before, "decltype ") ||
         ends_with(before, "decltype");
}

/// `std::vector<int>::push_back` becomes `std::vector<$>::push_back`, and D's `to!(int).to` becomes
/// `to!($).to`.
inline std::string family_name(std::string_view name) {
  std::string family;
  std::size_t angles = 0, parentheses = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char each = name[at];
    const bool may_be_sign = each == '<' || each == '>' || each == '-';
    if (const std::size_t sign = may_be_sign && ends_with(name.substr(0, at), "operator")
                                     ? angled_operator_size(name.substr(at))
                                     : 0) {
      family += name.substr(at, angles + parentheses == 0 ? sign : 0);
      at += sign - 1;
    } else if (angles == 0 && parentheses == 0) {
      angles += each == '<' && !opens_rust_path(name, at) ? 1U : 0U;
      parentheses += each == '(' && opens_arguments_or_expression(family) &&
                             !starts_with(name.substr(at), "(nullptr)") &&
                             !starts_with(name.substr(at), "(auto)")
                         ? 1U
                         : 0U;
      family += each;
    } else if (const std::size_t literal = each == '\'' || each == '"' ? literal_size(name, at) : 0) {
      at += literal - 1;
    } else if (each == '(' || parentheses != 0) {
      // An argument in parentheses may contain comparisons, whose `<` and `>` are not paired.
      parentheses += each == '(' ? 1 : 0;
      parentheses -= each == ')' ? 1 : 0;
      family += angles == 0 && parentheses == 0 ? "$)" : "";
    } else if (each == '<') {
      ++angles;
    } else if (each == '>' && name[at - 1] != '-' && --angles == 0) {
      family += "$>";
    }
  }
  return family + (angles != 0 ? "$>" : parentheses != 0 ? "$)" : "");
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
