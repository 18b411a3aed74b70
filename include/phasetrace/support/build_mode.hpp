// Inline namespaces that keep apart code which was built in different ways.
//
// The linker keeps one body for each inline function, and the loader binds a plugin's calls to the host's
// copy unless symbols are hidden. To avoid such ODR violations, code whose body or layout depends on a build
// option is in an inline namespace named for that option.
#pragma once

#include <cstddef> // For the macros that tell which C++ library this is.

// Every release that changes a layout or an inline function needs a new name here.
#if defined(_LIBCPP_VERSION)
#define PHASETRACE_DETAIL_RELEASE v1_1_libcxx
#elif defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
#define PHASETRACE_DETAIL_RELEASE v1_1_old_strings
#else
#define PHASETRACE_DETAIL_RELEASE v1_1
#endif

#ifdef PHASETRACE_DISABLE
#define PHASETRACE_DETAIL_ENABLED false
#define PHASETRACE_DETAIL_SWITCH_MODE disabled
#else
#define PHASETRACE_DETAIL_ENABLED true
#define PHASETRACE_DETAIL_SWITCH_MODE enabled
#endif

#ifdef __cpp_exceptions
#define PHASETRACE_DETAIL_EXCEPTION_MODE with_exceptions
#define PHASETRACE_DETAIL_TRY try
#define PHASETRACE_DETAIL_CATCH_ALL catch (...)
#else
#define PHASETRACE_DETAIL_EXCEPTION_MODE without_exceptions
#define PHASETRACE_DETAIL_TRY if (true)
#define PHASETRACE_DETAIL_CATCH_ALL else
#endif

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {
/// Use it as a default template argument. A member function then has a different symbol with and without
/// exceptions, while its class stays the same type in both modes.
struct exception_mode {};
} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

template <class>
inline constexpr bool never = false;

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
