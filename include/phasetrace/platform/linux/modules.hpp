// Keeping a shared library loaded while the bus points into its code.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/undisturbed.hpp>

#include <atomic>
#include <cstdint>
#include <dlfcn.h>

#ifdef PHASETRACE_DETAIL_LINUX
#include <link.h>
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

#ifdef PHASETRACE_DETAIL_LINUX

// A weak reference, so that a program need not link the loader.
static void* look_up_symbol(void* module, const char* name) noexcept __attribute__((weakref("dlsym")));

/// `dlopen`, looked up by name: a static link warns about any reference to it, even a weak one.
inline void* open_module(const char* path, int flags) noexcept {
  void* found = look_up_symbol != nullptr ? look_up_symbol(RTLD_DEFAULT, "dlopen") : nullptr;
  return found != nullptr ? reinterpret_cast<void* (*)(const char*, int)>(found)(path, flags) : nullptr;
}

/// The path of the loaded module that holds `address`: empty for the program itself, null for none.
inline const char* module_holding(const void* address) noexcept {
  struct search {
    std::uintptr_t address;
    const char* path;
  } wanted{reinterpret_cast<std::uintptr_t>(address), nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* data) {
        auto& state = *static_cast<search*>(data);
        for (std::size_t i = 0; i < loaded->dlpi_phnum; ++i) {
          const auto& segment = loaded->dlpi_phdr[i];
          if (segment.p_type == PT_LOAD &&
              state.address - loaded->dlpi_addr - segment.p_vaddr < segment.p_memsz)
            state.path = loaded->dlpi_name;
        }
        return state.path != nullptr ? 1 : 0;
      },
      &wanted);
  return wanted.path;
}

inline void pin_module_holding(const void* address) noexcept {
  const char* path = module_holding(address);
  if (path != nullptr && *path != '\0')
    open_module(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

#else

inline void pin_module_holding(const void* address) noexcept {
  Dl_info found{};
  // It may fail for the program itself, which needs no pin. The host must not find that error later.
  if (dladdr(address, &found) != 0 &&
      dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr)
    dlerror();
}

#endif

PHASETRACE_DETAIL_PER_MODULE inline std::atomic<bool> this_module_is_pinned{false};

/// Makes `dlclose` leave the calling module in place. Takes the loader's lock the first time.
PHASETRACE_DETAIL_PER_MODULE inline void pin_this_module() noexcept {
  // Relaxed: two threads that both see false pin twice, which is harmless.
  if (this_module_is_pinned.load(std::memory_order_relaxed))
    return;
  const undisturbed host;
  pin_module_holding(&this_module_is_pinned);
  this_module_is_pinned.store(true, std::memory_order_relaxed);
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
