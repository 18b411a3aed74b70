// Keeping the preloaded stub from harming a program that is about to be started. Every function here may run
// between vfork and exec. The hazards are these:
//
// - The loader prints an error if it cannot read the stub, or if the stub is for another word size.
// - The loader of another C library may refuse to start the program.
// - `ldd` would list the stub, and scripts copy the libraries that it lists.
// - GCC's AddressSanitizer ends a program in which it is not the first library, unless an option says
//   otherwise.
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

/// Whether the file is an ELF program for another word size or another loader. False for a script, a static
/// program, and a file that cannot be read.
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
      // Only patchelf puts the loader's name this far into the file, and it does so to name another loader.
      return segment.p_offset >= size ||
             std::strncmp(start + segment.p_offset, loader, size - segment.p_offset) != 0;
  return false;
}

/// If `searches` is true, a name with no slash is looked up in PATH, as execvp does.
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

/// Copies a list of libraries to preload, leaving out any stub. `out` must have room for the whole list.
inline void copy_without_stub(const char* list, char* out) noexcept {
  const char* const start = out;
  for (std::size_t size = 0; *(list += std::strspn(list, " :")) != '\0'; list += size) {
    size = std::strcspn(list, " :");
    if (program_name({list, size}) != stub_file)
      out = static_cast<char*>(mempcpy(stpcpy(out, out != start ? ":" : ""), list, size));
  }
  *out = '\0';
}

/// The value of a variable, or null. `label` ends with the equals sign.
inline const char* value_in(char* const* environment, std::string_view label) noexcept {
  for (; environment != nullptr && *environment != nullptr; ++environment)
    if (std::strncmp(*environment, label.data(), label.size()) == 0)
      return *environment + label.size();
  return nullptr;
}

/// The stub may be unreadable after a change of user or a `chroot`. `end` is the end of the stub's path in
/// `list`.
inline bool is_stub_readable(const char* list, const char* end) noexcept {
  const kept_errno kept;
  const char* start = end;
  while (start != list && start[-1] != ':' && start[-1] != ' ')
    --start;
  const auto size = static_cast<std::size_t>(end - start);
  auto* const path = static_cast<char*>(alloca(size + 1));
  *static_cast<char*>(mempcpy(path, start, size)) = '\0';
  return syscall(SYS_faccessat, AT_FDCWD, path, R_OK) == 0;
}

/// Returns `launch(environment)`, with `variable` replacing any variable that starts with `label`. The copy
/// of the environment is on the stack, because heap memory would leak in the parent after vfork and exec.
template <class Launch>
int launch_with(char* variable, std::string_view label, char* const* environment, Launch launch) {
  std::size_t count = 0;
  while (environment[count] != nullptr)
    ++count;
  auto** const copy = static_cast<char**>(alloca((count + 2) * sizeof(char*)));
  char** end = copy;
  for (; *environment != nullptr; ++environment)
    if (std::strncmp(*environment, label.data(), label.size()) != 0)
      *end++ = *environment;
  end[0] = variable;
  end[1] = nullptr;
  return launch(copy);
}

/// Returns `launch(environment)`, with an environment in which the program `name` runs as it would without
/// the stub.
template <class Launch>
int launch_safely(const char* name, bool searches, const char* loader, char* const* environment,
                  Launch launch) {
  constexpr std::string_view preload = "LD_PRELOAD=", asan = "ASAN_OPTIONS=",
                             asan_option = "verify_asan_link_order=0";
  const char* const list = value_in(environment, preload);
  const char* const stub = list != nullptr ? std::strstr(list, stub_file) : nullptr;
  if (stub == nullptr)
    return launch(environment);
  if (!is_stub_readable(list, stub + std::strlen(stub_file)) ||
      value_in(environment, "LD_TRACE_LOADED_OBJECTS=") != nullptr || is_foreign(name, searches, loader)) {
    auto* const variable = static_cast<char*>(alloca(preload.size() + std::strlen(list) + 1));
    copy_without_stub(list, stpcpy(variable, preload.data()));
    return launch_with(variable, preload, environment, launch);
  }
  const char* options = value_in(environment, asan);
  options = options != nullptr ? options : "";
  if (std::strstr(options, asan_option.data()) != nullptr)
    return launch(environment);
  auto* const variable =
      static_cast<char*>(alloca(asan.size() + asan_option.size() + std::strlen(options) + 2));
  stpcpy(stpcpy(stpcpy(stpcpy(variable, asan.data()), asan_option.data()), *options != '\0' ? ":" : ""),
         options);
  return launch_with(variable, asan, environment, launch);
}

} // namespace phasetrace::hooks
