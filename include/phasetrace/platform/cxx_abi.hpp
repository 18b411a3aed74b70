// What the C++ library knows of symbols and exceptions. MSVC's has no <cxxabi.h>, and then both give null.
#pragma once

#include <phasetrace/platform/compiler.hpp>

#if !defined(PHASETRACE_DETAIL_MSVC) && __has_include(<cxxabi.h>)
#define PHASETRACE_DETAIL_CXX_ABI
#include <cxxabi.h>
#include <typeinfo>
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

#ifdef PHASETRACE_DETAIL_CXX_ABI
/// For a symbol or a type of the Itanium ABI. Null if that fails. Free the result.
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
