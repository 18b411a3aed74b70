// A program header of a 64-bit ELF file, on disk or loaded.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct elf_segment {
  static constexpr std::uint32_t load_type = 1, dynamic_type = 2, interpreter_type = 3, note_type = 4,
                                 unwind_index_type = 0x6474E550;
  std::uint32_t type, flags;
  std::uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
