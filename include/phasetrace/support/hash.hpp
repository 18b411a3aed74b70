// A quick hash for names and subjects. Recordings use it as their checksum, so it must never change.
#pragma once

#include <phasetrace/platform/compiler.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

template <class Value>
Value load_bytes(const void* bytes) noexcept {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// As std::min and std::max, whose header is slow to compile.
template <class Value>
constexpr Value smaller(Value a, Value b) noexcept {
  return b < a ? b : a;
}
template <class Value>
constexpr Value larger(Value a, Value b) noexcept {
  return a < b ? b : a;
}

inline std::uint64_t bits_of(double value) noexcept { return load_bytes<std::uint64_t>(&value); }
inline double double_from(std::uint64_t bits) noexcept { return load_bytes<double>(&bits); }

/// Mixes two words.
inline std::uint64_t hash_pair(std::uint64_t a, std::uint64_t b) noexcept {
  return os::folded_product(a ^ 0x9E3779B97F4A7C15U, b ^ 0xD6E8FEB86659FD93U);
}

/// Whether `other` starts with `text`. For short texts, a call of memcmp would cost more than the comparison.
PHASETRACE_DETAIL_HOT inline bool same_bytes(std::string_view text, const char* other) noexcept {
  const auto difference = [&](std::size_t at, auto word) {
    return load_bytes<decltype(word)>(text.data() + at) ^ load_bytes<decltype(word)>(other + at);
  };
  const auto at_ends = [&](auto word) {
    return difference(0, word) | difference(text.size() - sizeof word, word);
  };
  if (text.size() >= 16) {
    const auto in_block = [&](std::size_t at) {
      return difference(at, std::uint64_t{}) | difference(at + 8, std::uint64_t{});
    };
    std::uint64_t differences = in_block(0) | in_block(text.size() - 16);
    for (std::size_t at = 16; at + 16 < text.size(); at += 16)
      differences |= in_block(at);
    return differences == 0;
  }
  if (text.size() >= 8)
    return at_ends(std::uint64_t{}) == 0;
  if (text.size() >= 4)
    return at_ends(std::uint32_t{}) == 0;
  return text.empty() || (at_ends(std::uint8_t{}) | difference(text.size() / 2, std::uint8_t{})) == 0;
}

/// As memcpy, with no call for a text of a usual length.
PHASETRACE_DETAIL_HOT inline void copy_bytes(std::string_view text, char* to) noexcept {
  const auto at_ends = [&](std::size_t size) {
    std::memcpy(to, text.data(), size);
    std::memcpy(to + text.size() - size, text.data() + text.size() - size, size);
  };
  if (text.size() - 32 <= 32)
    at_ends(32);
  else if (text.size() - 16 <= 16)
    at_ends(16);
  else
    text.copy(to, text.size());
}

/// Always inlined, for the hot paths. Elsewhere, call `hash_bytes`, which returns the same value with less
/// code.
PHASETRACE_DETAIL_HOT inline std::uint64_t quick_hash(std::string_view text) noexcept {
  const char* bytes = text.data();
  const std::size_t size = text.size();
  const auto word = [bytes](std::size_t at) { return load_bytes<std::uint64_t>(bytes + at); };
  const auto half = [bytes](std::size_t at) { return std::uint64_t{load_bytes<std::uint32_t>(bytes + at)}; };
  std::uint64_t hash = size;
  // Each case ends with loads that overlap earlier ones, which spares a loop over the last bytes.
  if (size >= 16) {
    for (std::size_t at = 0; at + 16 < size; at += 16)
      hash = hash_pair(word(at), word(at + 8) ^ hash);
    return hash_pair(word(size - 16), word(size - 8) ^ hash);
  }
  if (size >= 8)
    return hash_pair(word(0), word(size - 8) ^ hash);
  if (size >= 4)
    return hash_pair(half(0) << 32U | half(size - 4), hash);
  for (const char byte : text)
    hash = hash << 8U | static_cast<unsigned char>(byte);
  return hash_pair(hash, 0);
}

PHASETRACE_DETAIL_OUT_OF_LINE inline std::uint64_t hash_bytes(std::string_view text) noexcept {
  return quick_hash(text);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
