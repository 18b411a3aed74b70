// Formatting users' text and numbers for a terminal.
#pragma once

#include <phasetrace/analysis/symbols/family_name.hpp>
#include <phasetrace/support/attribute.hpp>
#include <phasetrace/support/figures.hpp>
#include <phasetrace/support/utf8.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The minimum width of a report, in terminal columns. A smaller requested width is raised to this.
inline constexpr std::size_t least_width = 40;

inline std::string printable(std::string_view text) {
  std::string shown;
  escape_for_terminal(text, [&shown](std::string_view piece) { shown += piece; });
  return shown;
}

/// True for East Asian scripts and emoji, which take two terminal columns.
constexpr bool is_wide(char32_t code) noexcept {
  return (code >= 0x1100 && code < 0x1160) || (code >= 0x2E80 && code < 0xA4D0) ||
         (code >= 0xAC00 && code < 0xD7A4) || (code >= 0xF900 && code < 0xFB00) ||
         (code >= 0xFF00 && code < 0xFF61) || (code >= 0x1F300 && code < 0x1FB00) ||
         (code >= 0x20000 && code < 0x40000);
}

/// Returns the width of `text` in terminal columns. `text` must be printable.
inline std::size_t length_of(std::string_view text) noexcept {
  std::size_t length = 0;
  while (!text.empty()) {
    const utf8_character next = decode_utf8(text);
    length += is_wide(next.code) ? 2U : 1U;
    text.remove_prefix(next.size);
  }
  return length;
}

/// Wraps `line` at spaces to fit `width`, and indents the continuation lines. `line` must be printable.
inline std::string wrapped(std::string_view line, std::size_t width) {
  std::string text;
  for (std::size_t room = width; length_of(line) > room; room = width - 2) {
    const std::size_t space = std::min(line.rfind(' ', room), line.find(' ', room));
    if (space == std::string_view::npos)
      break;
    text.append(line.substr(0, space)).append("\n  ");
    line.remove_prefix(space + 1);
  }
  return text.append(line) + '\n';
}

enum class emphasis : std::uint8_t { none, heading, faint, warm, hot };

inline std::string emphasised(std::string_view text, emphasis how, bool colour) {
  constexpr std::string_view codes[] = {"", "1", "2", "33", "31"};
  return colour && how != emphasis::none
             ? fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(how)], text)
             : std::string{text};
}

/// Replaces the parts of a C++ name that are nested `depth` or more brackets deep with "..". At depth 2,
/// `a<b<c>>` becomes `a<b<..>>`.
inline std::string with_brackets_folded(std::string_view name, std::size_t depth) {
  std::string folded;
  std::size_t open = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char each = name[at];
    // The angle brackets in operator<< and operator-> are not paired.
    const std::size_t word_end = at == 0 ? 0 : name.find_last_not_of("<>-=", at - 1) + 1;
    const bool is_operator =
        (each == '<' || each == '>') && word_end >= 8 && name.substr(word_end - 8, 8) == "operator";
    // In Rust's `<Vec<T> as Drop>::drop`, the outer brackets hold the name itself and not arguments.
    const bool is_kept = is_operator || (each == '<' && open == 0 && opens_rust_path(name, at));
    if (!is_kept && (each == '>' || each == ')') && open > 0)
      --open;
    if (open < depth)
      folded += each;
    if (!is_kept && (each == '<' || each == '(') && ++open == depth && name.substr(at, 2) != "()")
      folded += "..";
  }
  return folded;
}

/// Returns `text` made printable and shortened to `width` columns. A C++ name first loses its inner template
/// arguments and parameters, which say the least. If the text is still too long, its middle becomes "...",
/// provided that `width` is at least 8.
inline std::string fitted(std::string_view text, std::size_t width) {
  const std::string whole = printable(text);
  std::string shown = whole;
  for (std::size_t depth = 3; depth > 0 && length_of(shown) > width; --depth)
    shown = with_brackets_folded(whole, depth);
  if (length_of(shown) <= width || width < 8)
    return shown;
  const std::string_view head = utf8_prefix(shown, (width - 3) / 3);
  std::size_t tail = shown.size() - (width - 3 - head.size());
  while (tail < shown.size() && is_continuation(shown[tail]))
    ++tail;
  return std::string{head} + "..." + shown.substr(tail);
}

inline std::string format_time(std::int64_t ns) { return std::string{time_text(ns).view()}; }

/// Formats a size to three significant digits, in a suitable unit.
inline std::string format_size(double bytes) {
  std::string_view unit;
  for (const std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (std::abs(bytes) >= 999.5) {
      bytes /= 1024;
      unit = larger;
    }
  }
  const double size = std::abs(bytes);
  return unit.empty() ? fmt::format("{:.3g} B", bytes)
                      : fmt::format("{:.{}f} {}", bytes,
                                    size < 9.995   ? 2
                                    : size < 99.95 ? 1
                                                   : 0,
                                    unit);
}

inline std::string format_percent(std::int64_t part, std::int64_t whole) {
  return std::string{percent_text(part, whole).view()};
}

inline std::string format_number(const number& value) {
  return value.is_integer() ? fmt::format("{}", value.as_integer())
                            : fmt::format("{:.6g}", value.as_double());
}

inline std::string format_value(const attribute_value& value) {
  if (value.type() == value_type::boolean)
    return value.as_bool() ? "true" : "false";
  return value.type() == value_type::text ? std::string{value.as_text()} : format_number(value.as_number());
}

/// "1 process", "2 processes".
inline std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
