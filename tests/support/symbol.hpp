// A subject that reports show as `demangled`.
#pragma once

#include <phasetrace/platform/attributes.h>

namespace test {

constexpr const char* symbol([[maybe_unused]] const char* mangled, [[maybe_unused]] const char* demangled) {
#ifdef PHASETRACE_DETAIL_MSVC // Its C++ library has no demangler.
  return demangled;
#else
  return mangled;
#endif
}

} // namespace test
