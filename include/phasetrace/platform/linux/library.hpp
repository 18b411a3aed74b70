// Looking things up in shared libraries that the program was not linked with.
#pragma once

#include <phasetrace/platform/linux/modules.hpp>
#include <phasetrace/support/result.hpp>

#include <cstddef>
#include <dlfcn.h>
#include <link.h>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

// A weak reference, as `look_up_symbol` is.
static char* last_loader_error() noexcept __attribute__((weakref("dlerror")));

/// A static program may have `dlopen`, but what it loads gets a C library and a bus of its own.
inline bool is_linked_dynamically() noexcept {
  constexpr int yes = 1, no = 2;
  const auto look_at_program = [](dl_phdr_info* program, std::size_t, void*) {
    for (std::size_t i = 0; i < program->dlpi_phnum; ++i)
      if (program->dlpi_phdr[i].p_type == PT_INTERP)
        return yes;
    return no;
  };
  return dl_iterate_phdr(look_at_program, nullptr) == yes;
}

enum class if_not_loaded { load, fail };

/// The library stays loaded for good.
inline result<void*> symbol_in(const std::string& library, const char* name, if_not_loaded otherwise) {
  if (look_up_symbol == nullptr || last_loader_error == nullptr || !is_linked_dynamically())
    return failure{"this program cannot load " + library + "; link it dynamically, and with -ldl"};
  void* module =
      open_module(library.c_str(), RTLD_NOW | (otherwise == if_not_loaded::fail ? RTLD_NOLOAD : 0));
  if (void* found = module != nullptr ? look_up_symbol(module, name) : nullptr)
    return found;
  const char* reason = last_loader_error();
  return failure{reason != nullptr ? reason : library + " is not loaded"};
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
