// Varints (LEB128: seven bits a byte, low bits first), and the other encodings that timeline entries are made
// of.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr std::size_t longest_varint = 10;

// Each of these needs room at `out`, and returns the end of what it wrote.

inline char* put_varint(char* out, std::uint64_t value) noexcept {
  for (; value >= 0x80; value >>= 7U)
    *out++ = static_cast<char>(value | 0x80U);
  *out++ = static_cast<char>(value);
  return out;
}

/// Zigzag encoding, which keeps small negative numbers short: 0, -1, 1, -2 become 0, 1, 2, 3.
inline char* put_signed(char* out, std::int64_t value) noexcept {
  return put_varint(out, static_cast<std::uint64_t>(value) << 1U ^ (value < 0 ? UINT64_MAX : 0));
}

inline char* put_double(char* out, double value) noexcept {
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

inline char* put_text(char* out, std::string_view text) noexcept {
  out = put_varint(out, text.size());
  return out + text.copy(out, text.size());
}

/// Decodes those encodings from bytes that may be damaged. After a read past the end, `broken()` is true, and
/// every read returns zero or an empty text.
class byte_reader {
public:
  explicit byte_reader(std::string_view bytes) noexcept : rest_{bytes} {}

  bool at_end() const noexcept { return rest_.empty(); }
  /// Call it only if `!at_end()`.
  unsigned peek() const noexcept { return static_cast<unsigned char>(rest_[0]); }
  bool broken() const noexcept { return broken_; }

  std::uint64_t take_varint() noexcept {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(rest_[0]);
      rest_.remove_prefix(1);
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80)
        return value;
    }
    give_up();
    return 0;
  }

  std::int64_t take_signed() noexcept {
    const std::uint64_t folded = take_varint();
    return static_cast<std::int64_t>(folded >> 1U ^ ((folded & 1U) != 0 ? UINT64_MAX : 0));
  }

  template <class Value>
  Value take_fixed() noexcept {
    const std::string_view bytes = take(sizeof(Value));
    return bytes.empty() ? 0 : load_bytes<Value>(bytes.data());
  }

  std::string_view take_text() noexcept { return take(take_varint()); }

  void give_up() noexcept {
    broken_ = true;
    rest_ = {};
  }

private:
  std::string_view take(std::uint64_t size) noexcept {
    if (size > rest_.size())
      give_up();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  std::string_view rest_;
  bool broken_ = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
