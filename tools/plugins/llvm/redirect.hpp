// Redirecting calls of a library's function to our own function, by changing the calling modules' global
// offset tables. This needs no writable code, but misses the library's calls of its own functions.
#pragma once

#include <phasetrace/integrations/llvm/time_trace.hpp>

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr)
namespace phasetrace::hooks {

using detail::redirection;

inline std::uintptr_t page_of(std::uintptr_t address) noexcept {
  return address & ~(static_cast<std::uintptr_t>(getpagesize()) - 1);
}

/// The functions that one loaded module imports from other modules.
class import_table {
public:
  explicit import_table(const dl_phdr_info& module) noexcept : base_{module.dlpi_addr} {
    for (const ElfW(Phdr)* each = module.dlpi_phdr; each != module.dlpi_phdr + module.dlpi_phnum; ++each) {
      if (each->p_type == PT_DYNAMIC)
        dynamic_ = reinterpret_cast<const ElfW(Dyn)*>(base_ + each->p_vaddr);
      if (each->p_type == PT_GNU_RELRO) {
        read_only_start_ = page_of(base_ + each->p_vaddr);
        read_only_end_ = page_of(base_ + each->p_vaddr + each->p_memsz);
      }
    }
  }

  /// Returns whether the module imports any of the `wanted` functions.
  template <class List>
  bool redirect(const List& wanted) const noexcept {
    const bool has_stub = redirect_among(table<ElfW(Rela)>(DT_JMPREL), 0, value(DT_PLTRELSZ), wanted);
    // A module built with -fno-plt has its imports in DT_RELA, after many relative relocations, which are
    // skipped.
    return redirect_among(table<ElfW(Rela)>(DT_RELA), value(DT_RELACOUNT), value(DT_RELASZ), wanted) ||
           has_stub;
  }

private:
  static bool is_import([[maybe_unused]] const ElfW(Rela) & relocation) noexcept {
    [[maybe_unused]] const auto type = ELF64_R_TYPE(relocation.r_info);
#if defined(__x86_64__) && defined(__LP64__)
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#elif defined(__aarch64__) && defined(__LP64__)
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
    return false;
#endif
  }

  std::uintptr_t value(long tag) const noexcept {
    for (const ElfW(Dyn)* each = dynamic_; each != nullptr && each->d_tag != DT_NULL; ++each)
      if (each->d_tag == tag)
        return each->d_un.d_val;
    return 0;
  }

  /// The loader has already added the load bias to the address, unless the dynamic section is read-only.
  template <class Entry>
  const Entry* table(long tag) const noexcept {
    const std::uintptr_t address = value(tag);
    return reinterpret_cast<const Entry*>(address < base_ ? base_ + address : address);
  }

  template <class List>
  bool redirect_among(const ElfW(Rela) * relocations, std::size_t first, std::size_t bytes,
                      const List& wanted) const noexcept {
    bool has_any = false;
    const auto* const symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const char* const names = table<char>(DT_STRTAB);
    for (std::size_t at = first; at < bytes / sizeof *relocations; ++at) {
      if (!is_import(relocations[at]))
        continue;
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(std::uint64_t{relocations[at].r_info})];
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC)
        continue;
      const char* const name = names + symbol.st_name;
      for (const redirection* each : wanted)
        if (std::strcmp(each->symbol, name) == 0 && each->original != nullptr &&
            store(base_ + relocations[at].r_offset, each->replacement))
          has_any = true;
    }
    return has_any;
  }

  bool store(std::uintptr_t slot, void* function) const noexcept {
    void* const page = reinterpret_cast<void*>(page_of(slot));
    const bool is_read_only = slot >= read_only_start_ && slot < read_only_end_;
    if (is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
      return false;
    *reinterpret_cast<void**>(slot) = function;
    if (is_read_only)
      mprotect(page, 1, PROT_READ);
    return true;
  }

  std::uintptr_t base_, read_only_start_ = 0, read_only_end_ = 0;
  const ElfW(Dyn) * dynamic_ = nullptr;
};

/// Redirects the functions in every module that is loaded now. Returns whether any module imports any of
/// them. Call it before the program has threads.
template <class List = std::initializer_list<redirection*>>
bool redirect_imports(const List& wanted) noexcept {
  struct search {
    const List& wanted;
    bool has_any;
  } all{wanted, false};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        search& each = *static_cast<search*>(data);
        each.has_any = import_table{*module}.redirect(each.wanted) || each.has_any;
        return 0;
      },
      &all);
  return all.has_any;
}

} // namespace phasetrace::hooks
// NOLINTEND(performance-no-int-to-ptr)
