// The destination for one value's text. It escapes the text so that it stays on one line, and cuts it at a
// limit.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/support/text.hpp>
#include <phasetrace/support/text_buffer.hpp>
#include <phasetrace/support/utf8.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

class trace_writer;

/// Specialise this to choose how the log shows a type, and pointers to that type. It takes priority over
/// every other way of showing the type. `Enable` is for `std::enable_if_t`, to cover several classes at once.
///
///     template <>
///     struct phasetrace::trace_formatter<node> {
///       static void format(trace_writer& out, const node& shown) { out.text("%").value(shown.id); }
///     };
template <class Value, class Enable = void>
struct trace_formatter {};

namespace detail {
template <class Value>
void write_value(trace_writer& out, const Value& value);
} // namespace detail

/// Valid only during the call of `trace_formatter::format` that receives it.
class trace_writer {
public:
  /// Appends to `into`, and cuts after `limit` characters.
  trace_writer(detail::text_buffer& into, std::size_t limit) noexcept : into_{into}, room_{limit} {}
  trace_writer(const trace_writer&) = delete;
  trace_writer& operator=(const trace_writer&) = delete;
  ~trace_writer() { flush_character(); }

  /// Writes text without quotes. A character may be split between two calls.
  PHASETRACE_DETAIL_OUT_OF_LINE trace_writer& text(text_view piece) noexcept {
    for (std::size_t at = 0; at < piece.size() && !is_full_; ++at)
      put(piece[at]);
    const std::size_t last = piece.find_last_not_of(" \t\r\n");
    if (last != std::string_view::npos)
      last_offered_ = piece[last];
    return *this;
  }

  /// Writes text between quotes, with a backslash before each backslash and quote in it.
  trace_writer& quoted(text_view content, char quote = '"') noexcept {
    return enclosed([&] {
      text(std::string_view{&quote, 1});
      for (std::size_t at = 0; at < content.size() && !is_full_; ++at) {
        const char escaped[] = {'\\', content[at]};
        if (content[at] == quote || content[at] == '\\') {
          flush_character();
          put_whole({escaped, sizeof escaped});
        } else {
          put(content[at]);
        }
      }
      text(std::string_view{&quote, 1});
    });
  }

  /// Writes any value as the log would show it. Once the writer is full, this function returns at once. So a
  /// formatter that writes its children with `value` needs no check of its own, even on a graph with cycles.
  template <class Value>
  trace_writer& value(const Value& shown) {
    return enclosed([&] { detail::write_value(*this, shown); });
  }

  /// Whether the text has been cut. If so, leave any long loop, but still write the closing bracket.
  bool is_full() const noexcept { return is_full_; }

  /// A text of this many bytes is sure to be cut, so there is no need to produce more.
  std::size_t most_bytes() const noexcept {
    return room_ < SIZE_MAX / sizeof character_ - 1 ? (room_ + 1) * sizeof character_ : SIZE_MAX;
  }

private:
  /// Calls `write`. If its output is cut and would have ended with a bracket or a quote, that closing
  /// character is still appended.
  template <class Write>
  trace_writer& enclosed(Write write) {
    flush_character();
    if (is_full_)
      return *this;
    const std::size_t room_before = room_;
    last_offered_ = '\0';
    write();
    flush_character();
    constexpr std::string_view closers = ")]}>\"'";
    if (is_full_ && room_ != room_before && closers.find(last_offered_) != std::string_view::npos)
      into_.append(1, last_offered_);
    last_offered_ = '\0';
    return *this;
  }

  // Out of line, like `text`, because every file that traces would otherwise compile each inlined copy.
  PHASETRACE_DETAIL_OUT_OF_LINE void put(char byte) noexcept {
    if (!detail::is_continuation(byte))
      flush_character();
    character_[character_size_++] = byte;
    if (character_size_ == sizeof character_ || detail::decode_utf8({character_, character_size_}).valid)
      flush_character();
  }

  void flush_character() noexcept {
    if (character_size_ != 0)
      put_character();
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void put_character() noexcept {
    detail::escape_for_terminal({character_, character_size_},
                                [this](std::string_view piece) { put_whole(piece); });
    character_size_ = 0;
  }

  /// Appends one character or one escape sequence, which is never split by the cut.
  PHASETRACE_DETAIL_OUT_OF_LINE void put_whole(std::string_view piece) noexcept {
    if (is_full_)
      return;
    const std::size_t width = piece[0] == '\\' ? piece.size() : 1;
    is_full_ = width > room_;
    room_ -= is_full_ ? 0 : width;
    into_.append(is_full_ ? "..." : piece);
  }

  detail::text_buffer& into_;
  std::size_t room_;
  bool is_full_ = false;
  /// The last character that was not blank, whether or not it was shown.
  char last_offered_ = '\0';
  /// The bytes received so far of an incomplete UTF-8 character.
  char character_[4] = {};
  std::size_t character_size_ = 0;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
