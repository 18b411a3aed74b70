// The stub: the library that `phasetrace run --hook` preloads into every program of a build. It needs only
// the C library. It records the job, and loads a hook only into a program that the hook applies to.
#include "jobs.hpp"

#include "plugins/common/modules.hpp"

#include <phasetrace/platform/shared_block.h>

#include <link.h>

namespace phasetrace::hooks { namespace {

/// Looks for the ELF note that every module which uses the library has: see platform/linux/module_slot.h.
bool uses_library() noexcept {
  struct library_note {
    std::uint32_t name_size = 11, data_size = 4, version = PHASETRACE_DETAIL_STATE_VERSION;
    char name[12] = "phasetrace";
  };
  const auto has_note = [](dl_phdr_info* module, std::size_t, void*) {
    const library_note wanted;
    for (std::size_t at = 0; at < module->dlpi_phnum; ++at) {
      const ElfW(Phdr)& segment = module->dlpi_phdr[at];
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const auto* notes = reinterpret_cast<const void*>(module->dlpi_addr + segment.p_vaddr);
      if (segment.p_type == PT_NOTE && memmem(notes, segment.p_filesz, &wanted, sizeof wanted) != nullptr)
        return 1;
    }
    return 0;
  };
  return dl_iterate_phdr(has_note, nullptr) != 0;
}

/// The C library passes the arguments of `main` to a constructor. This constructor runs after the
/// constructors of the program's libraries, and before the program's own.
__attribute__((constructor)) void start(int /*count*/, char** arguments) noexcept {
  const kept_errno kept;
  start_job(arguments);
  const char* const chosen = secure_getenv(hooks_variable);
  if (chosen == nullptr)
    return;
  // Use the executable's real name. The first argument is often the name of a symbolic link, such as `cc`.
  char executable[PATH_MAX] = {};
  const std::string_view program =
      readlink("/proc/self/exe", executable, sizeof executable - 1) > 0 ? program_name(executable) : "?";
  for (const hook& each : table) {
    if (each.file == nullptr || !is_listed(each.name, chosen) ||
        !(each.programs.empty() ? uses_library() : is_listed(program, each.programs)))
      continue;
    if (void* module = require_neighbour(each.file))
      if (auto* entry = reinterpret_cast<entry_function*>(dlsym(module, entry_name)))
        entry(arguments);
    dlerror(); // Clear any error, so that the program's next `dlerror` does not report it.
  }
}

}} // namespace phasetrace::hooks
