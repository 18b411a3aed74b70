// Looking up an address in a loaded module's .eh_frame, through the sorted index in its .eh_frame_hdr.
#pragma once

#include <phasetrace/platform/sampling.hpp>
#include <phasetrace/runtime/sampler/frame_rule.hpp>
#include <phasetrace/runtime/sampler/unwind_cursor.hpp>
#include <phasetrace/support/unwind_index.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Reads nothing outside its module. Signal-safe.
class unwind_table {
public:
  explicit unwind_table(const os::code_module& loaded) noexcept
      : range_{loaded.range}, index_{loaded.unwind_index} {}

  /// All zeros if the module does not describe this address.
  PHASETRACE_DETAIL_COLD frame_rule rule_for(std::uintptr_t address) const noexcept {
    if (!range_.holds(index_))
      return {};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const unwind_index index{{reinterpret_cast<const char*>(index_), range_.end - index_}, index_};
    unwind_cursor entry = entry_at(index.function_before(address).entry);
    const std::uintptr_t link = entry.address();
    const shared_entry shared = read_shared(link - entry.take<std::uint32_t>());
    const std::uintptr_t start = entry.take_pointer(shared.address_encoding);
    const std::uintptr_t size = entry.take_pointer(shared.address_encoding & 0x0FU);
    if (shared.has_extras)
      entry.take_block(entry.take_unsigned());
    if (entry.broken() || address - start >= size)
      return {};
    frame_rule rule = rule_machine{shared.factors, start, address}.run(shared.instructions, entry);
    rule.is_signal_frame = shared.is_signal_frame;
    return rule;
  }

private:
  /// DWARF's common information entry (CIE).
  struct shared_entry {
    unwind_cursor instructions;
    unwind_factors factors = {};
    std::uint8_t address_encoding = 0;
    bool has_extras = false, is_signal_frame = false;
  };

  /// A cursor over the entry at `address`, without the entry's length field.
  unwind_cursor entry_at(std::uintptr_t address) const noexcept {
    unwind_cursor rest{address, range_.end};
    if (!range_.holds(address))
      rest.give_up();
    return rest.take_block(rest.take<std::uint32_t>());
  }

  shared_entry read_shared(std::uintptr_t address) const noexcept {
    shared_entry shared{entry_at(address)};
    unwind_cursor& fields = shared.instructions;
    const auto id = fields.take<std::uint32_t>();
    fields.take_byte(); // The version, which changes only the size of a register number past 127.
    unwind_cursor letters = fields;
    while (fields.take_byte() != 0) {
    }
    shared.factors = {fields.take_unsigned(), fields.take_signed()};
    if (id != 0 || fields.take_byte() != os::registers::program_counter)
      fields.give_up();
    shared.has_extras = letters.take_byte() == 'z';
    if (shared.has_extras)
      read_extras(letters, fields.take_block(fields.take_unsigned()), shared);
    return shared;
  }

  /// Parses the CIE's augmentation data. Each letter of the augmentation string names one field.
  static void read_extras(unwind_cursor letters, unwind_cursor fields, shared_entry& shared) noexcept {
    for (std::uint8_t letter = 0; (letter = letters.take_byte()) != 0;) {
      if (letter == 'R')
        shared.address_encoding = fields.take_byte();
      else if (letter == 'P')
        fields.take_pointer(fields.take_byte());
      else if (letter == 'L')
        fields.take_byte();
      else if (letter == 'S')
        shared.is_signal_frame = true;
    }
  }

  const os::address_range range_;
  const std::uintptr_t index_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
