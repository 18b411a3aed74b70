// Reading and cutting text that is meant to be UTF-8, but may be any bytes.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstddef>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

constexpr bool is_continuation(char byte) noexcept {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// The longest prefix of at most `limit` bytes that does not end inside a character.
constexpr std::string_view utf8_prefix(std::string_view text, std::size_t limit) noexcept {
  if (text.size() <= limit)
    return text;
  std::size_t end = limit;
  while (end > 0 && limit - end < 3 && is_continuation(text[end]))
    --end;
  return {text.data(), end};
}

struct utf8_character {
  char32_t code;    ///< The byte itself when not valid.
  std::size_t size; ///< 1 when not valid.
  bool valid;
};

/// Decodes the first character of `text`, which is not empty. Overlong forms and surrogates are not valid.
constexpr utf8_character decode_utf8(std::string_view text) noexcept {
  const char32_t lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80)
    return {lead, 1, true};
  const utf8_character invalid{lead, 1, false};
  const std::size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < size)
    return invalid;
  char32_t code = lead & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i) {
    if (!is_continuation(text[i]))
      return invalid;
    code = (code << 6U) | (static_cast<unsigned char>(text[i]) & 0x3FU);
  }
  const char32_t least = size == 4 ? 0x10000 : size == 3 ? 0x800 : 0x80;
  if (code < least || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
    return invalid;
  return {code, size, true};
}

/// Whether a terminal would act on this character instead of showing it: controls, line separators and the
/// marks that reverse the direction of text.
constexpr bool is_control(char32_t code) noexcept {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// Passes `text` to `put(std::string_view)` piece by piece, with controls and invalid bytes spelled as `\n`,
/// `\t` or `\xNN`. Allocates nothing, so a signal handler may use it.
template <class Put>
void escape_for_terminal(std::string_view text, Put&& put) {
  while (!text.empty()) {
    const utf8_character character = decode_utf8(text);
    const std::string_view bytes{text.data(), character.size};
    text.remove_prefix(character.size);
    if (character.valid && !is_control(character.code)) {
      put(bytes);
    } else if (character.code == '\n' || character.code == '\t') {
      put(std::string_view{character.code == '\n' ? "\\n" : "\\t"});
    } else {
      for (const char byte : bytes) {
        constexpr std::string_view digits = "0123456789abcdef";
        const unsigned bits = static_cast<unsigned char>(byte);
        const char escaped[] = {'\\', 'x', digits[bits >> 4U], digits[bits & 0xFU]};
        put(std::string_view{escaped, sizeof escaped});
      }
    }
  }
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
