// Decoding the few x86-64 instructions with which a compiled function begins.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

struct instruction {
  /// 0 unless the instruction is known to be safe to move to another address.
  std::size_t size = 0;
  /// The offset of a 32-bit displacement that is relative to the instruction's end, and so must be adjusted
  /// when the instruction moves. 0 if there is none.
  std::size_t distance_at = 0;
};

/// Decodes the rest of an instruction whose ModRM byte is at offset `at`.
inline instruction decode_operands(const std::uint8_t* code, std::size_t at,
                                   std::size_t constant_size) noexcept {
  const unsigned mode = code[at] >> 6U, base = code[at] & 7U;
  ++at;
  if (mode == 3) // A register.
    return {at + constant_size};
  if (mode == 0 && base == 5) // Relative to the instruction pointer.
    return {at + 4 + constant_size, at};
  const bool has_index = base == 4, has_no_base = has_index && mode == 0 && (code[at] & 7U) == 5;
  const std::size_t offset_size = mode == 2 || has_no_base ? 4 : mode;
  return {at + (has_index ? 1 : 0) + offset_size + constant_size};
}

// A short jump's 8-bit displacement cannot reach its target from the new address, so such a jump must be
// re-encoded.
inline constexpr std::size_t short_jump_size = 2;
inline bool is_short_jump(const std::uint8_t* code) noexcept { return code[0] == 0xEB; }
inline bool is_short_conditional_jump(const std::uint8_t* code) noexcept { return (code[0] & 0xF0U) == 0x70; }
inline const std::uint8_t* target_of_short_jump(const std::uint8_t* code) noexcept {
  return code + short_jump_size + static_cast<std::int8_t>(code[1]);
}

/// endbr64
inline bool is_branch_target_mark(const std::uint8_t* code) noexcept {
  return std::memcmp(code, "\xF3\x0F\x1E\xFA", 4) == 0;
}

inline instruction decode_instruction(const std::uint8_t* code) noexcept {
  if (is_branch_target_mark(code))
    return {4};
  // Code that reads a thread_local has an FS segment prefix, and is padded with operand-size prefixes that
  // REX.W overrides.
  std::size_t at = 0;
  while (at < 4 && code[at] == 0x66)
    ++at;
  const bool is_padded = at != 0;
  at += code[at] == 0x64 ? 1 : 0;
  const bool is_wide = (code[at] & 0xF8U) == 0x48;
  if (is_padded && !is_wide)
    return {};
  at += (code[at] & 0xF0U) == 0x40 ? 1 : 0; // After a REX prefix.
  const unsigned operation = code[at];
  if ((operation & 0xF8U) == 0x50) // push
    return {at + 1};
  if ((operation & 0xF8U) == 0xB8) // mov of a constant, which has 64 bits with REX.W
    return {at + (is_wide ? 9 : 5)};
  if (operation == 0xE9) // a far jump
    return {at + 5, at + 1};
  if (operation == 0x0F && (code[at + 1] & 0xF0U) == 0x80) // a far conditional jump
    return {at + 6, at + 2};
  if (operation == 0x0F && (code[at + 1] & 0xF6U) == 0xB6) // movzx, movsx
    return decode_operands(code, at + 2, 0);
  switch (operation) {
  case 0x31: // xor
  case 0x39: // cmp
  case 0x3B:
  case 0x63: // movsxd
  case 0x84: // test
  case 0x85:
  case 0x89: // mov
  case 0x8B:
  case 0x8D: // lea
    return decode_operands(code, at + 1, 0);
  case 0x80: // arithmetic and cmp, with a constant
  case 0x83: return decode_operands(code, at + 1, 1);
  case 0x81: return decode_operands(code, at + 1, 4);
  case 0xC7: // mov of a constant
    return (code[at + 1] & 0x38U) == 0 ? decode_operands(code, at + 1, 4) : instruction{};
  case 0xF6: // test with a constant; this opcode's other forms have no constant
    return (code[at + 1] & 0x38U) == 0 ? decode_operands(code, at + 1, 1) : instruction{};
  default: return {};
  }
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
