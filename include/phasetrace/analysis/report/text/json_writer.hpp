// A JSON writer whose output is valid for any text and any number.
#pragma once

#include <phasetrace/analysis/report/text/output.hpp>
#include <phasetrace/support/attribute.hpp>
#include <phasetrace/support/finite.hpp>
#include <phasetrace/support/hash.hpp>
#include <phasetrace/support/utf8.hpp>

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The schema version of every JSON document in phasetrace's own format.
inline constexpr int schema_version = 1;

/// Inserts the commas itself. The caller must balance the brackets.
class json_writer {
public:
  explicit json_writer(output& out) noexcept : out_{out} {}

  /// For phasetrace's own keys. `name` must be short, and must not need escaping.
  json_writer& key(std::string_view name) {
    out_.put_in_place(name.size() + 4, [name, comma = std::exchange(needs_comma_, false)](char* out) {
      *out = ',';
      out += comma ? 1 : 0;
      *out++ = '"';
      out += name.copy(out, name.size());
      *out++ = '"';
      *out++ = ':';
      return out;
    });
    return *this;
  }

  /// For a key that comes from the user.
  json_writer& text_key(std::string_view name) {
    text(name);
    out_.put(':');
    needs_comma_ = false;
    return *this;
  }

  template <class Value>
  json_writer& field(std::string_view name, const Value& given) {
    return key(name).value(given);
  }

  /// Infinity and NaN become null.
  template <class Value>
  json_writer& value(const Value& given) {
    if constexpr (is_text<Value>)
      return text(text_view{given});
    else if constexpr (std::is_same_v<Value, bool>)
      return raw(given ? "true" : "false");
    else if constexpr (std::is_integral_v<Value>)
      return raw(text_view{fmt::format_int{given}});
    else if constexpr (std::is_floating_point_v<Value>)
      return raw(is_finite(static_cast<double>(given)) ? fmt::format("{}", given) : "null");
    else if constexpr (std::is_same_v<Value, number>)
      return given.is_integer() ? value(given.as_integer()) : value(given.as_double());
    else
      return given.type() == value_type::text      ? text(given.as_text())
             : given.type() == value_type::boolean ? value(given.as_bool())
                                                   : value(given.as_number());
  }

  /// Writes text that is already JSON, without escaping.
  json_writer& raw(std::string_view json) {
    separate();
    out_.put(json);
    return *this;
  }

  /// Writes an object. `write()` writes its members.
  template <class Write>
  json_writer& object(Write write) {
    return bracket('{', '}', write);
  }

  template <class Write>
  json_writer& array(Write write) {
    return bracket('[', ']', write);
  }

  /// Writes an array with an object for each item. `write(item)` writes that object's members.
  template <class Items, class Write>
  json_writer& objects(const Items& items, Write write) {
    return array([&] {
      for (const auto& item : items)
        new_line().object([&] { write(item); });
    });
  }

  /// For an object or array that is filled by several calls.
  json_writer& open(char bracket) {
    separate();
    out_.put(bracket);
    needs_comma_ = false;
    return *this;
  }

  json_writer& close(char bracket) {
    out_.put(bracket);
    needs_comma_ = true;
    return *this;
  }

  /// Starts the next value on a line of its own.
  json_writer& new_line() {
    separate();
    out_.put('\n');
    needs_comma_ = false;
    return *this;
  }

private:
  void separate() {
    if (needs_comma_)
      out_.put(',');
    needs_comma_ = true;
  }

  template <class Write>
  json_writer& bracket(char opening, char closing, Write& write) {
    open(opening);
    write();
    return close(closing);
  }

  static bool is_plain(char byte) noexcept {
    return byte >= ' ' && byte < '\x7F' && byte != '"' && byte != '\\';
  }

  /// Checks eight bytes at once. Some byte's top bit ends up set if any byte is a control character, is above
  /// '~', is a quote or is a backslash. The terms test for these in that order.
  static bool is_plain(std::uint64_t word) noexcept {
    static constexpr std::uint64_t ones = 0x0101010101010101U;
    const auto below = [](std::uint64_t bytes, std::uint64_t limit) {
      return (bytes - limit * ones) & ~bytes;
    };
    return ((below(word, ' ') | word | (word + ones) | below(word ^ '"' * ones, 1) |
             below(word ^ '\\' * ones, 1)) &
            0x80 * ones) == 0;
  }

  /// Bytes that are not UTF-8 become U+FFFD. All control characters are escaped, because JSON is often shown
  /// on a terminal.
  json_writer& text(std::string_view rest) {
    separate();
    out_.put('"');
    while (!rest.empty()) {
      std::size_t plain = 0;
      while (plain + 8 <= rest.size() && is_plain(load_bytes<std::uint64_t>(rest.data() + plain)))
        plain += 8;
      while (plain < rest.size() && is_plain(rest[plain]))
        ++plain;
      out_.put(rest.substr(0, plain));
      rest.remove_prefix(plain);
      if (!rest.empty())
        rest.remove_prefix(put_special(rest));
    }
    out_.put('"');
    return *this;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE std::size_t put_special(std::string_view rest) {
    const utf8_character character = decode_utf8(rest);
    if (!character.valid || is_control(character.code)) {
      out_.put(fmt::format("\\u{:04x}", character.valid ? static_cast<unsigned>(character.code) : 0xFFFDU));
    } else {
      out_.put(character.size == 1 ? "\\" : "");
      out_.put(rest.substr(0, character.size));
    }
    return character.size;
  }

  output& out_;
  bool needs_comma_ = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
