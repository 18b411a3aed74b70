// Sending the calls of a library's function to one of ours, in a program that is already loaded.
//
//   another module ──► its import table ──┐        `redirect_imports` changes the table
//   the library itself ───────────────────┴──► the function's entry        `entry_jump` changes this
#pragma once

#include <cstdint>
#include <cstring>
#include <dlfcn.h>
#include <initializer_list>
#include <link.h>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr)
namespace phasetrace::hooks {

/// A function of the program, by its mangled name, and what is to be called in its place.
struct redirection {
  std::string_view symbol;
  void* replacement;
  /// Null if the program has no such function.
  void* original = nullptr;
  bool was_imported = false;

  /// `name` is a literal.
  template <class Function>
  redirection(const char* name, Function* ours) noexcept
      : symbol{name}, replacement{reinterpret_cast<void*>(ours)}, original{dlsym(RTLD_DEFAULT, name)} {}

  /// Calls the original. Ours is given only for its type.
  template <class Result, class... Parameters, class... Arguments>
  Result call(Result (* /*ours*/)(Parameters...), Arguments&&... arguments) const {
    return reinterpret_cast<Result (*)(Parameters...)>(original)(arguments...);
  }
};

inline std::uintptr_t page_of(std::uintptr_t address) noexcept {
  return address & ~(static_cast<std::uintptr_t>(getpagesize()) - 1);
}

/// Writes to pages that have the given protection, and leaves them with it. False if the system forbids that.
/// Code stays executable meanwhile: a system may refuse to make it so again.
inline bool write_protected(std::uintptr_t address, const void* bytes, std::size_t size,
                            int protection) noexcept {
  void* const page = reinterpret_cast<void*>(page_of(address));
  const std::size_t length = address + size - page_of(address);
  if (mprotect(page, length, protection | PROT_WRITE) != 0)
    return false;
  std::memcpy(reinterpret_cast<void*>(address), bytes, size);
  mprotect(page, length, protection);
  return true;
}

/// The functions that one loaded module takes from others.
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

  void redirect(std::initializer_list<redirection*> wanted) const noexcept {
    redirect_among(table<ElfW(Rela)>(DT_JMPREL), 0, value(DT_PLTRELSZ), wanted);
    // A module built with -fno-plt has its imports here, after many relocations that name no symbol.
    redirect_among(table<ElfW(Rela)>(DT_RELA), value(DT_RELACOUNT), value(DT_RELASZ), wanted);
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

  /// The loader has added the base already, unless the dynamic section is read-only.
  template <class Entry>
  const Entry* table(long tag) const noexcept {
    const std::uintptr_t address = value(tag);
    return reinterpret_cast<const Entry*>(address < base_ ? base_ + address : address);
  }

  void redirect_among(const ElfW(Rela) * relocations, std::size_t first, std::size_t bytes,
                      std::initializer_list<redirection*> wanted) const noexcept {
    const auto* const symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const char* const names = table<char>(DT_STRTAB);
    for (std::size_t at = first; at < bytes / sizeof *relocations; ++at) {
      if (!is_import(relocations[at]))
        continue;
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(std::uint64_t{relocations[at].r_info})];
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC)
        continue;
      const std::string_view name = names + symbol.st_name;
      for (redirection* each : wanted)
        if (each->symbol == name && each->original != nullptr &&
            store(base_ + relocations[at].r_offset, each->replacement))
          each->was_imported = true;
    }
  }

  bool store(std::uintptr_t slot, void* function) const noexcept {
    if (slot >= read_only_start_ && slot < read_only_end_)
      return write_protected(slot, &function, sizeof function, PROT_READ);
    *reinterpret_cast<void**>(slot) = function;
    return true;
  }

  std::uintptr_t base_, read_only_start_ = 0, read_only_end_ = 0;
  const ElfW(Dyn) * dynamic_ = nullptr;
};

/// In every module that is loaded now. Call it before the program has threads.
inline void redirect_imports(std::initializer_list<redirection*> wanted) noexcept {
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* list) {
        import_table{*module}.redirect(*static_cast<std::initializer_list<redirection*>*>(list));
        return 0;
      },
      &wanted);
}

/// A jump written over the start of a function, which cannot be called until the jump is removed. No thread
/// may be in the function at either change. It is x86-64's shortest jump that reaches another library.
class entry_jump {
public:
  /// False on another processor, and where the system forbids writing to code.
  bool write([[maybe_unused]] const redirection& wanted) noexcept {
#if defined(__x86_64__)
    const auto entry = reinterpret_cast<std::uintptr_t>(wanted.original);
    const auto distance =
        static_cast<std::intptr_t>(reinterpret_cast<std::uintptr_t>(wanted.replacement) - (entry + size));
    unsigned char jump[size] = {0xE9};
    std::memcpy(jump + 1, &distance, size - 1);
    std::memcpy(replaced_, wanted.original, size);
    if (distance == static_cast<std::int32_t>(distance) && write_code(entry, jump))
      entry_ = entry;
#endif
    return entry_ != 0;
  }

  /// True also if none was written.
  bool remove() noexcept {
    if (entry_ != 0 && write_code(entry_, replaced_))
      entry_ = 0;
    return entry_ == 0;
  }

private:
  static constexpr std::size_t size = 5;

  static bool write_code(std::uintptr_t address, const unsigned char* bytes) noexcept {
    return write_protected(address, bytes, size, PROT_READ | PROT_EXEC);
  }

  std::uintptr_t entry_ = 0;
  unsigned char replaced_[size] = {};
};

} // namespace phasetrace::hooks
// NOLINTEND(performance-no-int-to-ptr)
