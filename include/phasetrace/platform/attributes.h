// The compiler's attributes and builtins that C code needs too. compiler.hpp has the rest.
#pragma once

// Without this, the library is in its portable mode: it keeps to POSIX, and there is no sampler.
#if defined(__linux__) && !defined(PHASETRACE_PORTABLE)
#define PHASETRACE_DETAIL_LINUX
#endif

/// Gives each executable or shared library its own copy, whatever flags it is linked with.
#define PHASETRACE_DETAIL_PER_MODULE __attribute__((visibility("hidden")))
#define PHASETRACE_DETAIL_HOT __attribute__((always_inline))
/// For what runs once but is compiled in every file that emits, where optimising it would be the largest
/// cost. It is never inlined.
#ifdef __clang__
#define PHASETRACE_DETAIL_RUNS_ONCE __attribute__((optnone))
#else
#define PHASETRACE_DETAIL_RUNS_ONCE __attribute__((optimize("O0")))
#endif
#define PHASETRACE_DETAIL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define PHASETRACE_DETAIL_PASTE(a, b) a##b
#define PHASETRACE_DETAIL_JOIN(a, b) PHASETRACE_DETAIL_PASTE(a, b)

/// A variable that many files define, of which the linker keeps one; or a function that may be missing.
#define PHASETRACE_DETAIL_WEAK __attribute__((weak))
/// Calls `function` with the variable's address at the end of its scope.
#if __has_attribute(cleanup)
#define PHASETRACE_DETAIL_CLEANUP(function) __attribute__((cleanup(function), unused))
#endif
/// It may be false for a literal, but is never true for other text.
#define PHASETRACE_DETAIL_IS_LITERAL(text) __builtin_constant_p(text)
#define PHASETRACE_DETAIL_LENGTH(text) __builtin_strlen(text)
/// With acquire and release ordering.
#define PHASETRACE_DETAIL_LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define PHASETRACE_DETAIL_STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)

/// Around C code, which a C++ compiler may warn about.
// clang-format off
#ifdef __cplusplus
#define PHASETRACE_DETAIL_BEGIN_C \
  _Pragma("GCC diagnostic push") \
  _Pragma("GCC diagnostic ignored \"-Wold-style-cast\"") \
  _Pragma("GCC diagnostic ignored \"-Wzero-as-null-pointer-constant\"") \
  extern "C" {
#define PHASETRACE_DETAIL_END_C } _Pragma("GCC diagnostic pop")
#else
#define PHASETRACE_DETAIL_BEGIN_C
#define PHASETRACE_DETAIL_END_C
#endif
// clang-format on
