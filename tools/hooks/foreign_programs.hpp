// Keeping the stub out of programs that could not load it.
//
// The loader of a program for another word size prints an error about it. One for another C library may
// refuse to start the program. All of this may run between vfork and exec.
#pragma once

#include "hooks/manifest_writer.hpp"
#include "hooks/table.hpp"

#include <alloca.h>
#include <climits>
#include <cstdlib>
#include <link.h>

namespace phasetrace::hooks {

/// The dynamic loader that the running program names, or null.
inline const char* own_loader() noexcept {
  const char* found = nullptr;
  dl_iterate_phdr(
      [](dl_phdr_info* program, std::size_t, void* result) {
        for (std::size_t at = 0; at < program->dlpi_phnum; ++at)
          if (const ElfW(Phdr)& segment = program->dlpi_phdr[at]; segment.p_type == PT_INTERP)
            *static_cast<const char**>(result) = // NOLINTNEXTLINE(performance-no-int-to-ptr)
                reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr);
        return 1;
      },
      &found);
  return found;
}

/// False for a script, a static program and a file that cannot be read.
inline bool is_foreign_file(const char* path, const char* loader) noexcept {
  char start[1024] = {};
  const std::size_t size = read_start(path, start);
  const auto header = detail::load_bytes<ElfW(Ehdr)>(start);
  if (size < sizeof header || std::memcmp(start, ELFMAG, SELFMAG) != 0)
    return false;
  if (header.e_phentsize != sizeof(ElfW(Phdr)) ||
      header.e_ident[EI_CLASS] != (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32))
    return true;
  for (std::size_t at = header.e_phoff, left = header.e_phnum; left-- != 0 && at < size - sizeof(ElfW(Phdr));
       at += sizeof(ElfW(Phdr)))
    if (const auto segment = detail::load_bytes<ElfW(Phdr)>(start + at); segment.p_type == PT_INTERP)
      // Only patchelf puts the name further on, and it does so to name another loader.
      return segment.p_offset >= size ||
             std::strncmp(start + segment.p_offset, loader, size - segment.p_offset) != 0;
  return false;
}

/// With `searches`, a name with no slash is looked for as execvp does.
inline bool is_foreign(const char* name, bool searches, const char* loader) noexcept {
  const kept_errno kept;
  if (loader == nullptr || name == nullptr)
    return false;
  if (!searches || std::strchr(name, '/') != nullptr)
    return is_foreign_file(name, loader);
  char path[512];
  for (const char* folder = std::getenv("PATH"); folder != nullptr;) {
    const std::size_t size = std::strcspn(folder, ":");
    if (size + std::strlen(name) + 2 <= sizeof path) {
      stpcpy(stpcpy(static_cast<char*>(mempcpy(path, folder, size)), size != 0 ? "/" : ""), name);
      if (syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0)
        return is_foreign_file(path, loader);
    }
    folder = folder[size] != '\0' ? folder + size + 1 : nullptr;
  }
  return false;
}

/// Copies a list of libraries to preload, less any stub. `out` has as much room as the list.
inline void copy_without_stub(const char* list, char* out) noexcept {
  const char* const start = out;
  for (std::size_t size = 0; *(list += std::strspn(list, " :")) != '\0'; list += size) {
    size = std::strcspn(list, " :");
    if (program_name({list, size}) != stub_file)
      out = static_cast<char*>(mempcpy(stpcpy(out, out != start ? ":" : ""), list, size));
  }
  *out = '\0';
}

/// Returns `launch(environment)`, with the stub taken out of LD_PRELOAD. The copy is on the stack: nothing
/// would free other memory after an exec that follows vfork.
template <class Launch>
int without_stub(char* const* environment, Launch launch) {
  constexpr std::string_view label = "LD_PRELOAD=";
  std::size_t count = 0, place = SIZE_MAX;
  for (; environment != nullptr && environment[count] != nullptr; ++count)
    place = std::strncmp(environment[count], label.data(), label.size()) == 0 ? count : place;
  if (place == SIZE_MAX)
    return launch(environment);
  auto** copy = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  std::memcpy(copy, environment, (count + 1) * sizeof(char*));
  copy[place] = static_cast<char*>(alloca(std::strlen(environment[place]) + 1));
  copy_without_stub(environment[place] + label.size(), stpcpy(copy[place], label.data()));
  return launch(copy);
}

} // namespace phasetrace::hooks
