// The records of a 64-bit ELF file. They are defined here because only some systems have <elf.h>.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace elf {

/// The ELF magic number, followed by the class byte for 64-bit files.
inline constexpr std::string_view magic = "\177ELF\2";

struct file_header {
  char identity[16];
  std::uint16_t type, machine;
  std::uint32_t version;
  std::uint64_t entry, segments_offset, sections_offset;
  std::uint32_t flags;
  std::uint16_t own_size, segment_size, segment_count, section_size, section_count, names_section;
};

struct section {
  static constexpr std::uint32_t symbols_type = 2, relocations_type = 4, no_bytes_type = 8,
                                 dynamic_symbols_type = 11;
  std::uint32_t name, type;
  std::uint64_t flags, address, offset, size;
  std::uint32_t link, info;
  std::uint64_t alignment, entry_size;

  bool holds(std::uint64_t wanted) const noexcept { return wanted - address < size; }
};

struct symbol {
  std::uint32_t name;
  std::uint8_t binding_and_type, visibility;
  std::uint16_t section_number;
  std::uint64_t address, size;

  bool is_defined_function() const noexcept { return (binding_and_type & 0xFU) == 2 && section_number != 0; }
  bool is_local() const noexcept { return binding_and_type >> 4U == 0; }
};

struct relocation {
  std::uint64_t address;
  std::uint32_t type, symbol;
  std::uint64_t addend;
};

static_assert(sizeof(relocation) == 24);
static_assert(sizeof(file_header) == 64 && sizeof(section) == 64 && sizeof(symbol) == 24);

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::elf
