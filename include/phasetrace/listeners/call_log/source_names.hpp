// Reading a function's name, and its arguments' names, out of what the compiler and the preprocessor give.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/text_buffer.hpp>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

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
  } else if (text.substr(0, 2) == "->") {
    ++size;
  }
  return std::min(size, text.size());
}

/// The same, but a bracket comes with all up to its partner. Inside other brackets, `<` and `>` may be
/// operators, and are not counted.
constexpr std::size_t group_size(std::string_view text, bool angles_are_brackets) noexcept {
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

/// Reads a __PRETTY_FUNCTION__ of GCC or Clang.
class signature_reader {
public:
  /// Leaves the qualified name in `name`: no result, parameters or anonymous namespaces, and `lambda` for
  /// one.
  static void read(std::string_view signature, text_buffer& name) noexcept {
    signature_reader reader{signature, name};
    while (!reader.rest_.empty())
      reader.step();
  }

private:
  signature_reader(std::string_view signature, text_buffer& name) noexcept : rest_{signature}, name_{name} {}

  void step() noexcept {
    if (skip("{anonymous}::") || skip("(anonymous namespace)::"))
      return;
    if (starts_with(rest_, "<lambda(")) {
      take_group();
      name_.append("lambda");
      return after_function();
    }
    if (starts_with(rest_, "(anonymous class)") || starts_with(rest_, "(lambda")) {
      take_group();
      skip("::operator()");
      return name_.append("lambda");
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
      name_.append(group);
      if (group == "operator")
        name_.append(take(rest_.find('(', 1)));
    }
  }

  /// The name goes on only if it is that of something local to this function.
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
  text_buffer& name_;
};

/// Takes the first expression off a macro's arguments.
PHASETRACE_DETAIL_OUT_OF_LINE inline std::string_view take_expression(std::string_view& list,
                                                                      bool angles_are_brackets) noexcept {
  std::size_t size = 0;
  while (size < list.size() && list[size] != ',')
    size += group_size(list.substr(size), angles_are_brackets);
  const std::string_view expression = list.substr(0, size);
  list.remove_prefix(std::min(size + 1, list.size()));
  return trimmed(expression);
}

PHASETRACE_DETAIL_OUT_OF_LINE inline std::size_t count_expressions(std::string_view list,
                                                                   bool angles_are_brackets) noexcept {
  std::size_t count = 0;
  for (; !list.empty(); ++count)
    take_expression(list, angles_are_brackets);
  return count;
}

/// Appends a name and a zero for each of the `count` values that the expressions in `list` gave. A pack
/// stands for as many values as the others leave, and names the first.
inline void append_argument_names(text_buffer& names, std::string_view list, std::size_t count) noexcept {
  // The count tells `a<b, c>d` from `f<b, c>(d)`, unless a pack makes it say nothing.
  const bool angles_are_brackets =
      count_expressions(list, false) != count || list.find("...") != std::string_view::npos;
  while (!list.empty() && count != 0) {
    const std::string_view expression = take_expression(list, angles_are_brackets);
    const std::size_t values = ends_with(expression, "...")
                                   ? count - std::min(count, count_expressions(list, angles_are_brackets))
                                   : 1;
    names.append(values != 0 ? expression : "");
    names.append(values, '\0');
    count -= values;
  }
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
