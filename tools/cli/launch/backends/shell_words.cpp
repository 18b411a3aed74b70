#include "shell_words.hpp"

#include <phasetrace/support/settings.hpp>
#include <phasetrace/support/strings.hpp>

namespace phasetrace::cli {
namespace {

bool is_blank(char character) {
  return std::string_view{" \t\r\n"}.find(character) != std::string_view::npos;
}

char take_character(std::string_view& text) {
  const char taken = text.front();
  text.remove_prefix(1);
  return taken;
}

/// After a backslash. One before the end of a line joins it to the next.
void take_escaped(std::string_view& text, std::string& word) {
  if (const char escaped = take_character(text); escaped != '\n')
    word += escaped;
}

/// After the opening quote. False if there is no closing one.
bool take_quoted(std::string_view& text, char quote, std::string& word) {
  while (!text.empty()) {
    const char next = take_character(text);
    if (next == quote)
      return true;
    if (quote == '"' && next == '\\' && text.find_first_of("\"\\$`\n") == 0)
      take_escaped(text, word);
    else
      word += next;
  }
  return false;
}

result<std::string> take_word(std::string_view& text) {
  std::string word;
  if (text[0] == '~' && (text.size() == 1 || text[1] == '/' || is_blank(text[1]))) {
    word = detail::with_home_expanded("~");
    text.remove_prefix(1);
  }
  while (!text.empty() && !is_blank(text[0])) {
    const char next = take_character(text);
    if (next == '\'' || next == '"') {
      if (!take_quoted(text, next, word))
        return failure{std::string{"a "} + next + " is not closed"};
    } else if (next != '\\') {
      word += next;
    } else if (text.empty()) {
      return failure{"it ends in a backslash"};
    } else {
      take_escaped(text, word);
    }
  }
  return word;
}

} // namespace

result<std::vector<std::string>> split_shell_words(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    if (is_blank(text[0]) || detail::starts_with(text, "\\\n")) {
      text.remove_prefix(is_blank(text[0]) ? 1 : 2);
      continue;
    }
    const result<std::string> word = take_word(text);
    if (!word)
      return failure{word.error()};
    words.push_back(*word);
  }
  return words;
}

} // namespace phasetrace::cli
