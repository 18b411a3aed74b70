// The few declarations from <link.h> that the library needs. That header is too expensive for every
// instrumented file, and its macros break the ELF headers of LLVM and other compilers.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/shared_block.h> // It declares dl_iterate_phdr.
#include <phasetrace/support/elf_segment.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// The start of a `dl_phdr_info`.
struct __attribute__((may_alias)) elf_module {
  std::uintptr_t base;
  const char* name;
  const elf_segment* segments;
  std::uint16_t segment_count;

  PHASETRACE_DETAIL_HOT static const elf_module& from(const dl_phdr_info* info) noexcept {
    return *static_cast<const elf_module*>(static_cast<const void*>(info));
  }
  const elf_segment* begin() const noexcept { return segments; }
  const elf_segment* end() const noexcept { return segments + segment_count; }
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
