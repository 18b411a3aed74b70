// Reading the encodings of .eh_frame from a loaded module.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// After a read past the end, `broken()` is true, and every read returns zero. Signal-safe.
class unwind_cursor {
public:
  unwind_cursor(std::uintptr_t at, std::uintptr_t end) noexcept : at_{at}, end_{end}, broken_{at > end} {}

  std::uintptr_t address() const noexcept { return at_; }
  bool at_end() const noexcept { return broken_ || at_ == end_; }
  bool broken() const noexcept { return broken_; }
  void give_up() noexcept { broken_ = true; }

  /// Returns a cursor over the next `size` bytes, and advances this cursor past them.
  unwind_cursor take_block(std::uint64_t size) noexcept {
    broken_ = broken_ || size > end_ - at_;
    if (broken_)
      return *this;
    at_ += size;
    return {at_ - size, at_};
  }

  template <class Value>
  Value take() noexcept {
    const std::uintptr_t from = take_block(sizeof(Value)).at_;
    return broken_
               ? 0
               : load_bytes<Value>(reinterpret_cast<const void*>(from)); // NOLINT(performance-no-int-to-ptr)
  }

  std::uint8_t take_byte() noexcept { return take<std::uint8_t>(); }
  std::uint64_t take_unsigned() noexcept { return take_varint(false); }
  std::int64_t take_signed() noexcept { return static_cast<std::int64_t>(take_varint(true)); }

  /// `encoding` is a DW_EH_PE value. Its low four bits give the size, and its high bits say what the value is
  /// relative to.
  std::uintptr_t take_pointer(std::uint8_t encoding) noexcept {
    constexpr std::uint8_t relative_to_itself = 0x10;
    const std::uintptr_t base = (encoding & 0x70U) == relative_to_itself ? at_ : 0;
    switch (encoding & 0x0FU) {
    case 0x0:
    case 0x4:
    case 0xC: return base + take<std::uint64_t>();
    case 0x1: return base + take_unsigned();
    case 0x2: return base + take<std::uint16_t>();
    case 0x3: return base + take<std::uint32_t>();
    case 0x9: return base + static_cast<std::uintptr_t>(take_signed());
    case 0xA: return base + static_cast<std::uintptr_t>(take<std::int16_t>());
    case 0xB: return base + static_cast<std::uintptr_t>(take<std::int32_t>());
    default: give_up(); return 0;
    }
  }

private:
  std::uint64_t take_varint(bool is_signed) noexcept {
    std::uint64_t value = 0;
    for (unsigned shift = 7; shift < 64; shift += 7) {
      const std::uint64_t byte = take_byte();
      value |= (byte & 0x7FU) << (shift - 7);
      if (byte < 0x80)
        return is_signed && (byte & 0x40U) != 0 ? value | UINT64_MAX << shift : value;
    }
    give_up();
    return 0;
  }

  std::uintptr_t at_, end_;
  bool broken_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
