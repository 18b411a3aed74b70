// What the C++ runtime knows about symbols and exceptions. MSVC has no <cxxabi.h>, and there both functions
// return null.
#pragma once

#include <phasetrace/platform/compiler.hpp>

#if !defined(PHASETRACE_DETAIL_MSVC) && __has_include(<cxxabi.h>)
#define PHASETRACE_DETAIL_CXX_ABI
#include <cxxabi.h>
#include <typeinfo>
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

#ifdef PHASETRACE_DETAIL_CXX_ABI
/// Demangles a symbol or a type of the Itanium ABI. Returns null on failure. The caller must free the result.
inline char* demangle(const char* mangled) noexcept {
  return abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
}
/// The mangled type of the exception that is being handled. It needs no RTTI.
inline const char* thrown_type() noexcept { return abi::__cxa_current_exception_type()->name(); }
#else
inline char* demangle(const char* /*mangled*/) noexcept { return nullptr; }
inline const char* thrown_type() noexcept { return nullptr; }
#endif

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
