// The module that the stub loads into every cc1, cc1plus and lto1. It uses no symbol of GCC, so it is safe in
// any version. It loads the real hook only into the GCC whose headers the hook was built with.
#include "plugins/common/modules.hpp"

#include <phasetrace/support/fixed_text.hpp>

#include <link.h>

/// As in GCC's plugin.h, which cannot be included alone. The layout is the same in every version.
struct plugin_gcc_version {
  const char *number, *date, *stage, *revision, *configuration;
};

#include <plugin-version.h>

namespace phasetrace::hooks { namespace {

std::string_view bytes_of(const dl_phdr_info& program, const ElfW(Phdr) & segment) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {reinterpret_cast<const char*>(program.dlpi_addr + segment.p_vaddr), segment.p_memsz};
}

/// The C string at `address`. `address` may be garbage, so it is read only if it lies in the executable.
std::string_view text_at(const dl_phdr_info& program, const char* address) noexcept {
  for (std::size_t at = 0; at < program.dlpi_phnum; ++at) {
    const std::string_view bytes = bytes_of(program, program.dlpi_phdr[at]);
    const auto offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(bytes.data());
    if (program.dlpi_phdr[at].p_type == PT_LOAD && offset < bytes.size())
      return {address, strnlen(address, bytes.size() - offset)};
  }
  return "(no text)";
}

/// Removes the next option from a configure command, and returns it. A value that is an absolute path is left
/// out.
std::string_view take_option(std::string_view& command) noexcept {
  const std::string_view word = command.substr(0, command.find(' '));
  command.remove_prefix(word.size() + (word.size() < command.size() ? 1 : 0));
  return word.substr(0, word.find("=/"));
}

/// Compares two configure commands, ignoring paths, because conda rewrites the paths in the headers but not
/// in the executable.
bool is_configured_alike(std::string_view one, std::string_view other) noexcept {
  while (!one.empty() || !other.empty())
    if (take_option(one) != take_option(other))
      return false;
  return true;
}

/// GCC passes its `gcc_version` only to a plugin that it has loaded, and exports no other version. So this
/// function searches the executable's data for that variable, and compares the same fields as GCC's own check
/// for plugins.
bool has_our_version(const dl_phdr_info& program, std::string_view data) noexcept {
  const plugin_gcc_version& ours = gcc_version;
  const std::string_view number{ours.number, std::strlen(ours.number) + 1};
  for (std::size_t at = data.find(number); at != std::string_view::npos; at = data.find(number, at + 1)) {
    const char* const address = data.data() + at;
    const auto* place = static_cast<const char*>(memmem(data.data(), data.size(), &address, sizeof address));
    if (place == nullptr || static_cast<std::size_t>(place - data.data()) + sizeof ours > data.size())
      continue;
    const auto found = detail::load_bytes<plugin_gcc_version>(place);
    if (text_at(program, found.date) == ours.date && text_at(program, found.stage) == ours.stage &&
        text_at(program, found.revision) == ours.revision &&
        is_configured_alike(text_at(program, found.configuration), ours.configuration))
      return true;
  }
  return false;
}

bool is_our_gcc() noexcept {
  // The executable is the first module, and any nonzero result ends the iteration.
  const auto look_in_executable = [](dl_phdr_info* program, std::size_t, void*) {
    for (std::size_t at = 0; at < program->dlpi_phnum; ++at)
      if (const ElfW(Phdr)& segment = program->dlpi_phdr[at];
          segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
          has_our_version(*program, bytes_of(*program, segment).substr(0, segment.p_filesz)))
        return 1;
    return -1;
  };
  return dl_iterate_phdr(look_in_executable, nullptr) > 0;
}

/// The message names the folder, which cc1, cc1plus and lto1 share, so that the launcher warns only once for
/// each GCC.
void warn_of_other_gcc() noexcept {
  char executable[PATH_MAX] = {};
  const std::string_view path =
      readlink("/proc/self/exe", executable, sizeof executable - 1) > 0 ? executable : "";
  warn_through_launcher(detail::path_text{"the GCC in ", path.substr(0, path.rfind('/')),
                                          " was not profiled: the hook was built for another one (version ",
                                          gcc_version.number,
                                          "). Build phasetrace with -DPHASETRACE_GCC set to its g++."}
                            .c_str());
}

}} // namespace phasetrace::hooks

extern "C" __attribute__((visibility("default"))) void phasetrace_start_hook(char** arguments) noexcept {
  using namespace phasetrace::hooks;
  if (!is_our_gcc())
    warn_of_other_gcc();
  else if (void* const module = require_neighbour("phasetrace-gcc.so"))
    if (auto* const entry = reinterpret_cast<entry_function*>(dlsym(module, entry_name)))
      entry(arguments);
}
