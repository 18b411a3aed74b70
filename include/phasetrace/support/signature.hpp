// Reading a function's name out of the signature that the compiler gives.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/support/fixed_text.hpp>
#include <phasetrace/support/parse.hpp>

#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

#ifdef PHASETRACE_DETAIL_WINDOWS
inline constexpr bool may_meet_msvc = true;
#else
inline constexpr bool may_meet_msvc = false;
#endif

constexpr bool is_word_character(char each) noexcept {
  return is_digit(each) || (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z') || each == '_' ||
         each == '$' || static_cast<unsigned char>(each) >= 0x80;
}

/// The size of what `text` starts with: a word, a quoted literal, an arrow, or one character.
constexpr std::size_t token_size(std::string_view text) noexcept {
  std::size_t size = 1;
  if (is_word_character(text[0])) {
    while (size < text.size() && (is_word_character(text[size]) || (is_digit(text[0]) && text[size] == '\'')))
      ++size;
  } else if (text[0] == '"' || text[0] == '\'') {
    while (size < text.size() && text[size] != text[0])
      size += text[size] == '\\' ? 2U : 1U;
    ++size;
  } else if (may_meet_msvc && text[0] == '`') {
    size += text.find('\'') < text.size() ? text.find('\'') : 0;
  } else if (text.substr(0, 2) == "->") {
    ++size;
  }
  return size < text.size() ? size : text.size();
}

/// Like `token_size`, but an opening bracket includes everything up to its closing bracket. Inside other
/// brackets, `<` and `>` may be operators, so they are not matched.
PHASETRACE_DETAIL_COLD constexpr std::size_t group_size(std::string_view text,
                                                        bool angles_are_brackets) noexcept {
  std::size_t size = 0, brackets = 0, angles = 0;
  do {
    const char first = text[size];
    if (first == '(' || first == '[' || first == '{')
      ++brackets;
    else if ((first == ')' || first == ']' || first == '}') && brackets != 0)
      --brackets;
    else if (angles_are_brackets && brackets == 0 && first == '<' && text.substr(size + 1, 1) != " ")
      ++angles;
    else if (brackets == 0 && first == '>' && angles != 0)
      --angles;
    size += token_size(text.substr(size));
  } while (size < text.size() && brackets + angles != 0);
  return size;
}

/// Reads a __PRETTY_FUNCTION__ of GCC or Clang, or a __FUNCSIG__ of MSVC.
class signature_reader {
public:
  /// Slightly longer than the limit on a name, so that the bus notices a name that is too long and counts the
  /// cut.
  using name_text = fixed_text<limits::name_size + 4>;

  /// Returns the qualified name, without the return type, the parameters or anonymous namespaces. A lambda is
  /// called `lambda`.
  PHASETRACE_DETAIL_COLD static name_text read(std::string_view signature) noexcept {
    name_text name;
    signature_reader reader{signature, name};
    while (!reader.rest_.empty())
      reader.step();
    return name;
  }

private:
  signature_reader(std::string_view signature, name_text& name) noexcept : rest_{signature}, name_{name} {}

  PHASETRACE_DETAIL_COLD void step() noexcept {
    if (skip("{anonymous}::") || skip("(anonymous namespace)::") || (may_meet_msvc && step_as_in_msvc()))
      return;
    if (starts_with(rest_, "<lambda(")) {
      take_group();
      name_.append({"lambda"});
      return after_function();
    }
    if (starts_with(rest_, "(anonymous class)") || starts_with(rest_, "(lambda")) {
      take_group();
      skip("::operator()");
      return name_.append({"lambda"});
    }
    // A function that returns a pointer to a function or an array has its name inside brackets.
    if (skip("(*") || skip("(&"))
      return name_.clear();
    const bool in_parameters = rest_[0] == '(' && !name_.empty() && !ends_with(name_.view(), "::");
    const std::string_view group = take_group();
    if (in_parameters) {
      after_function();
    } else if (group == "decltype") {
      skip(" ");
      take_group();
    } else if (group == " " || group == "*" || group == "&") {
      name_.clear();
    } else {
      name_.append({group});
      if (group == "operator")
        name_.append({take(rest_.find('(', 1))});
    }
  }

  bool step_as_in_msvc() noexcept {
    if (starts_with(rest_, "<lambda_")) {
      take_group();
      skip("::operator ()");
      name_.append({"lambda"});
    } else if (skip("operator ()")) {
      name_.append({"operator()"});
    } else if (skip("(__cdecl *")) {
      name_.clear();
    } else {
      return skip("`anonymous-namespace'::") || skip("`anonymous namespace'::");
    }
    return true;
  }

  /// After a function's parameters, the name continues only for something that is local to that function.
  void after_function() noexcept {
    for (const std::string_view qualifier : {" const", " volatile", " &&", " &", " mutable"})
      skip(qualifier);
    if (!starts_with(rest_, "::"))
      rest_ = {};
  }

  PHASETRACE_DETAIL_OUT_OF_LINE std::string_view take(std::size_t size) noexcept {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE std::string_view take_group() noexcept {
    return take(rest_.empty() ? 0 : group_size(rest_, true));
  }
  PHASETRACE_DETAIL_OUT_OF_LINE bool skip(std::string_view text) noexcept {
    return starts_with(rest_, text) && !take(text.size()).empty();
  }

  std::string_view rest_;
  name_text& name_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
