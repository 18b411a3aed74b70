// Helpers for every hook: loading the modules that are installed beside the hook, and reporting why a program
// was not profiled.
#pragma once

#include "hooks/manifest_writer.hpp"
#include "hooks/table.hpp"

#include <climits>
#include <cstdlib>
#include <dlfcn.h>

namespace phasetrace::hooks {

/// Writes a warning to the manifest, and not to the program's standard error. The launcher prints each
/// distinct message once.
inline void warn_through_launcher(const char* message) noexcept {
  const char* const words[] = {message, nullptr};
  if (const char* manifest = secure_getenv(manifest_variable))
    append(manifest, new_record(record_kind::warning, getpid(), getpid()), words);
}

/// Loads `file` from the calling module's folder. Returns null on failure, and `dlerror` then says why. The
/// function is static, so that its address identifies the calling module.
[[maybe_unused]] static void* load_neighbour(const char* file) noexcept {
  Dl_info own{};
  char path[PATH_MAX + NAME_MAX + 1];
  // Resolve the path, because the stub may have been loaded through a symbolic link in another folder.
  if (dladdr(reinterpret_cast<void*>(&load_neighbour), &own) == 0 || realpath(own.dli_fname, path) == nullptr)
    return dlopen(file, RTLD_NOW | RTLD_LOCAL);
  stpcpy(std::strrchr(path, '/') + 1, file);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/// Like `load_neighbour`, but reports a failure through the launcher.
[[maybe_unused]] static void* require_neighbour(const char* file) noexcept {
  void* const module = load_neighbour(file);
  if (const char* error = module == nullptr ? dlerror() : nullptr)
    warn_through_launcher(error);
  return module;
}

/// Loads the one module that holds the recorder and the sampler. They start as the environment variables
/// direct.
[[maybe_unused]] static bool start_recording() noexcept { return require_neighbour(runtime_file) != nullptr; }

} // namespace phasetrace::hooks
