#include "damage.hpp"

#include <phasetrace/support/parse.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace phasetrace::cli {
namespace {

/// The place of the closing quote, or one past the text.
std::size_t end_of_string(std::string_view text, std::size_t opening) {
  std::size_t at = opening + 1;
  while (at < text.size() && text[at] != '"')
    at += text[at] == '\\' ? 2U : 1U;
  return at;
}

} // namespace

std::optional<mended_end> mend_end(std::string_view text) {
  const bool is_bare = text[0] == '[';
  const std::size_t event_depth = is_bare ? 1 : 2;
  std::optional<mended_end> mended;
  std::size_t depth = 0;
  bool in_array = is_bare;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      at = end_of_string(text, at);
    } else if (text[at] == '[' || text[at] == '{') {
      in_array = ++depth == event_depth ? text[at] == '[' : in_array;
    } else if (text[at] == ']' || text[at] == '}') {
      // The format lets a bare array end in a comma, and some writers close it after one.
      if (--depth == 0)
        return is_bare && mended && detail::trimmed(text.substr(mended->size, at - mended->size)) == "," &&
                       at + 1 == text.size()
                   ? mended
                   : std::nullopt;
      if (depth == event_depth && in_array)
        mended = {at + 1, is_bare ? "]" : "]}", !is_bare};
      else if (depth == 1)
        mended = {at + 1, "}", false};
    }
  }
  if (mended && is_bare)
    mended->loses_events = text.find_first_not_of(", \t\r\n", mended->size) != std::string_view::npos;
  return mended;
}

std::string describe_mistake(std::string_view text) {
  constexpr std::string_view outside_strings = "{}[],:+-.0123456789Etruefalsenull \t\r\n";
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      at = end_of_string(text, at);
      continue;
    }
    const std::size_t next = text[at] == ',' ? text.find_first_not_of(" \t\r\n", at + 1) : text.size();
    const bool is_last_comma = next < text.size() && (text[next] == ']' || text[next] == '}');
    if (!is_last_comma && outside_strings.find(text[at]) != std::string_view::npos)
      continue;
    const std::string_view before = text.substr(0, at);
    const std::string_view word =
        text.substr(at, std::min<std::size_t>(text.find_first_of(",]} \r\n", at + 1) - at, 16));
    return fmt::format(
        "line {}, column {}: {}", std::count(before.begin(), before.end(), '\n') + 1, at - before.rfind('\n'),
        is_last_comma ? "a comma before a closing bracket" : fmt::format("unexpected \"{}\"", word));
  }
  return {};
}

} // namespace phasetrace::cli
