// Looking up the functions of loaded modules, for platform/redirections.hpp.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <dlfcn.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline void* find_function(const char* symbol) noexcept {
  void* const found = dlsym(RTLD_DEFAULT, symbol);
  if (found == nullptr)
    dlerror(); // Clear the error, so that the host's next `dlerror` does not report it.
  return found;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
