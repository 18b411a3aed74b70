// Text in a buffer of a fixed size, for code that must not allocate.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/support/utf8.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

using text_parts = std::initializer_list<std::string_view>;

/// Appends to the `size` bytes at `text`, and ends them with a zero. False if the parts had to be cut.
PHASETRACE_DETAIL_OUT_OF_LINE inline bool append_parts(char* text, std::size_t& size, std::size_t capacity,
                                                       text_parts parts) noexcept {
  bool fits = true;
  for (const std::string_view part : parts) {
    const std::string_view kept = utf8_prefix(part, fits ? capacity - size : 0);
    size += kept.copy(text + size, kept.size());
    fits = fits && kept.size() == part.size();
  }
  text[size] = '\0';
  return fits;
}

/// Text that does not fit is cut at a UTF-8 character boundary. Signal-safe.
template <std::size_t Capacity>
class fixed_text {
public:
  static constexpr std::size_t capacity = Capacity;

  fixed_text() noexcept { text_[0] = '\0'; }
  fixed_text(text_parts parts) noexcept { append(parts); }

  void append(text_parts parts) noexcept { is_cut_ |= !append_parts(text_, size_, Capacity, parts); }
  void assign(text_parts parts) noexcept {
    clear();
    append(parts);
  }
  void clear() noexcept { resize(0); }

  /// For a caller that writes the bytes itself. There is room for `capacity` bytes and a terminating zero.
  /// Call `resize` afterwards.
  char* data() noexcept { return text_; }
  void resize(std::size_t size) noexcept {
    text_[size_ = size] = '\0';
    is_cut_ = false;
  }

  bool empty() const noexcept { return size_ == 0; }
  bool is_cut() const noexcept { return is_cut_; }
  const char* c_str() const noexcept { return text_; }
  std::string_view view() const noexcept { return {text_, size_}; }
  operator std::string_view() const noexcept { return view(); }

private:
  std::size_t size_ = 0;
  bool is_cut_ = false;
  char text_[Capacity + 1];
};

using path_text = fixed_text<4095>;
using short_text = fixed_text<46>;

/// With leading zeros up to `least_digits`, which is at most 20. `base` is 10 or 16.
PHASETRACE_DETAIL_OUT_OF_LINE inline short_text digits_of(std::uint64_t value, std::size_t least_digits,
                                                          unsigned base) noexcept {
  char digits[20];
  std::size_t count = 0;
  for (; value != 0 || count < least_digits; value /= base)
    digits[sizeof digits - ++count] = "0123456789abcdef"[value % base];
  return {std::string_view{digits + sizeof digits - count, count}};
}

inline short_text decimal(std::uint64_t value, std::size_t least_digits = 1) noexcept {
  return digits_of(value, least_digits, 10);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
