// Walking an interrupted thread's stack, with no frame pointers, no lock and no allocation.
//
// The stock unwinders cannot do this: libgcc's crashes if the thread was in the middle of a throw, and it and
// libunwind take locks that `dlopen` or a JIT's frame registration may be holding.
#pragma once

#include <phasetrace/platform/sampling.hpp>
#include <phasetrace/runtime/sampler/module_finder.hpp>
#include <phasetrace/runtime/sampler/unwind_table.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed pages, and used by one thread at a time. Signal-safe.
class stack_walker {
public:
  struct outcome {
    std::size_t frame_count;
    bool reaches_root;
  };

  explicit stack_walker(const os::permanent_modules& permanent) noexcept : modules_{permanent} {}

  /// Fills `frames`, innermost first. Their modules are valid until the next walk.
  outcome walk(const os::registers& interrupted, os::address_range own_stack, phasetrace_abi_frame* frames,
               std::size_t most) noexcept {
    modules_.forget();
    position now{interrupted, os::stack_reader{own_stack, interrupted.values[os::registers::stack]}};
    bool is_certain = true, was_interrupted = true;
    for (std::size_t count = 0; count < most;) {
      // Subtract 1 to get an address inside the call instruction. After a call that never returns, the return
      // address may be the first byte of the next function.
      const std::uintptr_t address =
          now.at.values[os::registers::program_counter] - (was_interrupted ? 0 : 1);
      const os::code_module* holder = modules_.find(address, is_certain);
      frames[count++] = {address, holder};
      const frame_rule* rule = holder != nullptr ? &rule_for(address, *holder) : nullptr;
      if (rule != nullptr && rule->frame_address.kind == form::unknown && was_interrupted && is_certain &&
          os::is_in_linker_stub(address))
        rule = &with_no_frame;
      if (rule == nullptr || rule->frame_address.kind == form::unknown) {
        rule = &with_frame_pointer;
        is_certain = false;
      }
      if (rule->return_address.kind == form::undefined)
        return {count, true};
      if (!now.step_out(*rule))
        return {count, false};
      was_interrupted = rule->is_signal_frame;
    }
    return {most, false};
  }

private:
  using form = value_location::form;

  /// The rule that is guessed for code with no unwind information, such as a JIT's: it has a frame pointer.
  static constexpr frame_rule with_frame_pointer{{form::computed, os::registers::frame, 16},
                                                 {form::stored, value_location::frame_address, -8},
                                                 {form::stored, value_location::frame_address, -16},
                                                 {},
                                                 false};

  /// The rule for PLT stubs, for which lld and mold emit no unwind information.
  static constexpr frame_rule with_no_frame{{form::computed, os::registers::stack, 8},
                                            {form::stored, value_location::frame_address, -8},
                                            {form::unchanged, 0, 0},
                                            {form::unchanged, 0, 0},
                                            false};

  struct position {
    os::registers at;
    os::stack_reader stack;
    /// A bit for each register whose value in the current frame is known.
    std::uint32_t known = UINT32_MAX;
    std::uintptr_t frame_address = 0;

    bool step_out(const frame_rule& rule) noexcept {
      using os::registers;
      const std::uintptr_t stack_pointer = at.values[registers::stack];
      std::uintptr_t caller = 0, frame = 0, base = 0;
      if (!evaluate(rule.frame_address, registers::stack, frame_address))
        return false;
      // Reject an implausible step. A caller's frame is at a slightly higher address, unless a signal handler
      // ran on an alternate stack.
      constexpr std::uintptr_t largest_frame = std::uintptr_t{8} << 20U;
      if ((frame_address - stack_pointer > largest_frame && !rule.is_signal_frame) ||
          !evaluate(rule.return_address, registers::program_counter, caller) || caller == 0 ||
          (frame_address == stack_pointer && caller == at.values[registers::program_counter]))
        return false;
      const bool has_frame = evaluate(rule.frame_register, registers::frame, frame);
      const bool has_base = evaluate(rule.base_register, registers::base, base);
      known = 1U << registers::stack | 1U << registers::program_counter |
              (has_frame ? 1U << registers::frame : 0) | (has_base ? 1U << registers::base : 0);
      at.values[registers::stack] = frame_address;
      at.values[registers::program_counter] = caller;
      at.values[registers::frame] = frame;
      at.values[registers::base] = base;
      return true;
    }

    /// The value that register `number` has in the caller.
    bool evaluate(const value_location& place, unsigned number, std::uintptr_t& value) noexcept {
      if (place.kind == form::unknown || place.kind == form::undefined)
        return false;
      const unsigned from = place.kind == form::unchanged ? number : place.from;
      if (from != value_location::frame_address && (known >> from & 1U) == 0)
        return false;
      value = from == value_location::frame_address ? frame_address : at.values[from];
      const auto offset = static_cast<std::uintptr_t>(std::intptr_t{place.offset});
      if (place.kind == form::in_stub)
        value += at.values[os::registers::program_counter] % 16 >= offset ? 16U : 8U;
      else if (place.kind != form::unchanged)
        value += offset;
      return place.kind != form::stored || stack.read(value, value);
    }
  };

  struct cached_rule {
    std::uintptr_t address;
    std::uint64_t module_key;
    frame_rule rule;
  };

  const frame_rule& rule_for(std::uintptr_t address, const os::code_module& holder) noexcept {
    cached_rule& cached = cache_[address * 0x9E3779B97F4A7C15U >> (64 - cache_bits)];
    if (cached.address != address || cached.module_key != holder.key)
      cached = {address, holder.key, unwind_table{holder}.rule_for(address)};
    return cached.rule;
  }

  static constexpr unsigned cache_bits = 12;

  module_finder modules_;
  cached_rule cache_[1U << cache_bits];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
