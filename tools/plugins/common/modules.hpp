// What every hook does: loading the modules that lie beside it, and saying why it left a program alone.
#pragma once

#include "hooks/manifest_writer.hpp"
#include "hooks/table.hpp"

#include <climits>
#include <cstdlib>
#include <dlfcn.h>

namespace phasetrace::hooks {

/// The launcher prints each different message once. The program's own stderr stays as it is.
inline void warn_through_launcher(const char* message) noexcept {
  const char* const words[] = {message, nullptr};
  if (const char* manifest = secure_getenv(manifest_variable))
    append(manifest, new_record(record_kind::warning, getpid(), getpid()), words);
}

/// Null if that fails; `dlerror` then says why. It is static, so that it finds the calling module.
[[maybe_unused]] static void* load_neighbour(const char* file) noexcept {
  Dl_info own{};
  char path[PATH_MAX + NAME_MAX + 1];
  // The stub may have been loaded through a link in another folder.
  if (dladdr(reinterpret_cast<void*>(&load_neighbour), &own) == 0 || realpath(own.dli_fname, path) == nullptr)
    return dlopen(file, RTLD_NOW | RTLD_LOCAL);
  stpcpy(std::strrchr(path, '/') + 1, file);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/// The same, and a failure is reported.
[[maybe_unused]] static void* require_neighbour(const char* file) noexcept {
  void* const module = load_neighbour(file);
  if (const char* error = module == nullptr ? dlerror() : nullptr)
    warn_through_launcher(error);
  return module;
}

/// Loads the one module that holds the recorder and the sampler, which start as the variables say.
[[maybe_unused]] static bool start_recording() noexcept { return require_neighbour(runtime_file) != nullptr; }

} // namespace phasetrace::hooks
