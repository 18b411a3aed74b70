// Interpreting a function's DWARF call frame instructions, to learn how to find the caller from one address
// in the function.
//
// Only the values that unwinding the next frame can need are tracked: the return address, and the two
// callee-saved registers (rbp and rbx) from which compilers and the loader compute frame addresses. The frame
// address is DWARF's canonical frame address (CFA), which is the caller's stack pointer.
#pragma once

#include <phasetrace/platform/sampling.hpp>
#include <phasetrace/runtime/sampler/unwind_cursor.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The location of a value, in terms of the sum `from + offset`. `from` is a register of the current frame,
/// or the frame address.
struct value_location {
  enum class form : std::uint8_t {
    unknown,
    unchanged,
    /// Only for the return address: this is the thread's outermost frame.
    undefined,
    /// The value is the sum itself.
    computed,
    /// The value is in memory, at the sum.
    stored,
    /// The frame address in a PLT stub. Each stub takes 16 bytes, and has pushed one more word once the
    /// program counter is `offset` bytes into it.
    in_stub,
  };
  static constexpr std::uint8_t frame_address = os::registers::count;

  form kind;
  std::uint8_t from;
  std::int32_t offset;
};

/// A rule of all zeros means that nothing is known.
struct frame_rule {
  value_location frame_address, return_address, frame_register, base_register;
  /// The next frame made no call, but was interrupted by a signal. Its address is that of the next
  /// instruction to run, and is not a return address.
  bool is_signal_frame;
};

/// The code and data alignment factors of a common information entry (CIE) in .eh_frame.
struct unwind_factors {
  std::uint64_t code = 1;
  std::int64_t data = 1;
};

/// Signal-safe.
class rule_machine {
public:
  /// The function begins at `start`.
  rule_machine(unwind_factors factors, std::uintptr_t start, std::uintptr_t wanted) noexcept
      : factors_{factors}, at_{start}, wanted_{wanted} {
    rule_.frame_register.kind = rule_.base_register.kind = form::unchanged;
  }

  /// `shared` holds the CIE's initial instructions, and `own` holds the instructions of the function's frame
  /// description entry (FDE).
  frame_rule run(unwind_cursor shared, unwind_cursor own) noexcept {
    run_all(shared);
    initial_ = rule_;
    run_all(own);
    return shared.broken() || own.broken() ? frame_rule{} : rule_;
  }

private:
  using form = value_location::form;

  /// The DW_CFA values. The last three have an operand in their low six bits.
  enum instruction : std::uint8_t {
    nop,
    advance_1 = 2,
    advance_2,
    advance_4,
    offset_extended,
    restore_extended,
    undefined,
    same_value,
    in_register,
    remember_state,
    restore_state,
    define_frame,
    define_frame_register,
    define_frame_offset,
    define_frame_expression,
    expression,
    offset_signed,
    define_frame_signed,
    define_frame_offset_signed,
    value_offset,
    value_offset_signed,
    value_expression,
    arguments_size = 0x2E,
    advance = 0x40,
    offset = 0x80,
    restore = 0xC0,
  };

  void run_all(unwind_cursor& code) noexcept {
    while (!code.at_end() && at_ <= wanted_) {
      const std::uint8_t byte = code.take_byte(), operand = byte & 0x3FU;
      switch (byte >= advance ? byte - operand : byte) {
      case nop: break;
      case advance: at_ += operand * factors_.code; break;
      case advance_1: at_ += code.take_byte() * factors_.code; break;
      case advance_2: at_ += code.take<std::uint16_t>() * factors_.code; break;
      case advance_4: at_ += code.take<std::uint32_t>() * factors_.code; break;
      case offset: place_in(rule_, operand) = from_frame(form::stored, code.take_unsigned()); break;
      case restore: place_in(rule_, operand) = place_in(initial_, operand); break;
      case arguments_size: code.take_unsigned(); break;
      case remember_state:
      case restore_state: keep_or_take_back(byte == remember_state, code); break;
      case define_frame:
      case define_frame_register:
      case define_frame_offset:
      case define_frame_expression:
      case define_frame_signed:
      case define_frame_offset_signed: define_frame_address(byte, code); break;
      default: define_register(byte, code);
      }
    }
  }

  void keep_or_take_back(bool keeps, unwind_cursor& code) noexcept {
    if (kept_count_ == (keeps ? most_kept : 0))
      code.give_up();
    else if (keeps)
      kept_[kept_count_++] = rule_;
    else
      rule_ = kept_[--kept_count_];
  }

  void define_frame_address(std::uint8_t what, unwind_cursor& code) noexcept {
    value_location& place = rule_.frame_address;
    if (what == define_frame_expression) {
      place = location_of_expression(code.take_block(code.take_unsigned()));
      return;
    }
    if (what == define_frame || what == define_frame_signed || what == define_frame_register)
      place = from_register(form::computed, code.take_unsigned(), place.offset);
    if (what == define_frame || what == define_frame_offset)
      place.offset = static_cast<std::int32_t>(code.take_unsigned());
    else if (what != define_frame_register)
      place.offset = from_frame(form::computed, code.take_signed()).offset;
  }

  void define_register(std::uint8_t what, unwind_cursor& code) noexcept {
    const std::uint64_t number = code.take_unsigned();
    value_location& place = place_in(rule_, number);
    switch (what) {
    case offset_extended: place = from_frame(form::stored, code.take_unsigned()); break;
    case offset_signed: place = from_frame(form::stored, code.take_signed()); break;
    case value_offset: place = from_frame(form::computed, code.take_unsigned()); break;
    case value_offset_signed: place = from_frame(form::computed, code.take_signed()); break;
    case restore_extended: place = place_in(initial_, number); break;
    case undefined: place.kind = form::undefined; break;
    case same_value: place.kind = form::unchanged; break;
    case in_register: place = from_register(form::computed, code.take_unsigned(), 0); break;
    case value_expression: place = location_of_expression(code.take_block(code.take_unsigned())); break;
    case expression:
      place = location_of_expression(code.take_block(code.take_unsigned()));
      place.kind = place.kind == form::computed ? form::stored : form::unknown;
      break;
    default: code.give_up();
    }
  }

  /// Recognizes the three DWARF expressions that toolchains emit: a register plus an offset; the word stored
  /// at that address, for signal frames and realigned frames; and the expression for PLT stubs.
  static value_location location_of_expression(unwind_cursor code) noexcept {
    constexpr std::uint8_t first_register = 0x70, fetch = 0x06, first_literal = 0x30;
    const std::uint8_t first = code.take_byte();
    value_location place =
        from_register(form::computed, std::uint64_t{first} - first_register, code.take_signed());
    if (code.at_end() || place.kind == form::unknown)
      return code.broken() ? value_location{} : place;
    const std::uint8_t second = code.take_byte();
    place.kind = second == fetch && code.at_end() ? form::stored : form::unknown;
    // rsp + 8 + ((rip + 0 & 15) >= N) << 3
    constexpr std::uint32_t before_limit = 0x1A3F00, after_limit = 0x2224332A;
    if (second != first_register + os::registers::program_counter)
      return place;
    const auto middle = code.take<std::uint32_t>();
    if ((middle & 0xFFFFFFU) == before_limit && code.take<std::uint32_t>() == after_limit)
      return {form::in_stub, os::registers::stack, static_cast<std::int32_t>(middle >> 24U) - first_literal};
    return place;
  }

  static value_location from_register(form kind, std::uint64_t number, std::int64_t distance) noexcept {
    return {number < os::registers::count ? kind : form::unknown, static_cast<std::uint8_t>(number),
            static_cast<std::int32_t>(distance)};
  }

  template <class Integer>
  value_location from_frame(form kind, Integer steps) const noexcept {
    return {kind, value_location::frame_address,
            static_cast<std::int32_t>(static_cast<std::uint64_t>(steps) *
                                      static_cast<std::uint64_t>(factors_.data))};
  }

  value_location& place_in(frame_rule& rule, std::uint64_t number) noexcept {
    switch (number) {
    case os::registers::program_counter: return rule.return_address;
    case os::registers::frame: return rule.frame_register;
    case os::registers::base: return rule.base_register;
    default: return not_followed_;
    }
  }

  static constexpr std::size_t most_kept = 4;

  const unwind_factors factors_;
  std::uintptr_t at_;
  const std::uintptr_t wanted_;
  frame_rule rule_{}, initial_{};
  frame_rule kept_[most_kept] = {};
  std::size_t kept_count_ = 0;
  value_location not_followed_{};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
