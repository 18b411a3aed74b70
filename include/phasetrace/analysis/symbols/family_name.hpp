// The name that all instantiations of a C++ template share.
#pragma once

#include <phasetrace/support/parse.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The length of the operator's sign at the start of `rest`, if it has angle brackets; or else 0.
inline std::size_t angled_operator_size(std::string_view rest) noexcept {
  // "operator<<int>" is operator< with an argument, and "operator<<<int>" is operator<< with one.
  const bool opens_arguments = starts_with(rest, "<<") && rest.size() > 2 &&
                               std::string_view{"<=( >,"}.find(rest[2]) == std::string_view::npos;
  for (const std::string_view sign : {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"})
    if (starts_with(rest, sign))
      return opens_arguments ? 1 : sign.size();
  return 0;
}

/// `std::vector<int>::push_back` becomes `std::vector<$>::push_back`.
inline std::string family_name(std::string_view name) {
  std::string family;
  std::size_t angles = 0, parentheses = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char each = name[at];
    const bool may_be_sign = each == '<' || each == '>' || each == '-';
    if (const std::size_t sign = may_be_sign && ends_with(name.substr(0, at), "operator")
                                     ? angled_operator_size(name.substr(at))
                                     : 0) {
      family += name.substr(at, angles == 0 ? sign : 0);
      at += sign - 1;
    } else if (angles == 0) {
      angles += each == '<' ? 1 : 0;
      family += each;
    } else if (each == '(' || parentheses != 0) {
      // An argument in parentheses may hold comparisons, whose brackets come in no pairs.
      parentheses += each == '(' ? 1 : 0;
      parentheses -= each == ')' ? 1 : 0;
    } else if (each == '<') {
      ++angles;
    } else if (each == '>' && name[at - 1] != '-' && --angles == 0) {
      family += "$>";
    }
  }
  return angles == 0 ? family : family + "$>";
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
