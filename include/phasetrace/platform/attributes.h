// Detects the system and the compiler, and defines the attributes and builtins that both C and C++ code need.
// compiler.hpp has those that only C++ needs.
#pragma once

// If neither macro is defined, the library is in its portable mode: it uses only POSIX, and has no sampler.
#if defined(__linux__) && !defined(PHASETRACE_PORTABLE)
#define PHASETRACE_DETAIL_LINUX
#elif defined(_WIN32)
#define PHASETRACE_DETAIL_WINDOWS
#endif

// g++ and clang use GNU attributes and builtins. Any other compiler uses standard C++, and on Windows, MSVC's
// extensions for what the standard lacks. The tests define PHASETRACE_DETAIL_WITHOUT_GNU to run that second
// form with clang.
#if (defined(__GNUC__) || defined(__clang__)) && !defined(PHASETRACE_DETAIL_WITHOUT_GNU)
#define PHASETRACE_DETAIL_GNU
#elif defined(PHASETRACE_DETAIL_WINDOWS)
#define PHASETRACE_DETAIL_MSVC
#if (!defined(_M_X64) && !defined(__x86_64__)) || defined(_M_ARM64EC) || defined(_ISO_VOLATILE)
#error "with MSVC, phasetrace needs an x64 target and /volatile:ms, which is its default"
#elif !defined(__cplusplus) && !defined(__clang__) && _MSC_VER < 1939
#error "in C, phasetrace needs the __typeof__ of Visual Studio 17.9"
#endif
// Declared here because <intrin.h> is too expensive to include in every file.
#ifdef __cplusplus
extern "C" {
#endif
void* _AddressOfReturnAddress(void);
// NOLINTNEXTLINE(readability-redundant-declaration)
void* _InterlockedCompareExchangePointer(void* volatile* word, void* value, void* expected);
#ifdef __cplusplus
}
#endif
#pragma intrinsic(_AddressOfReturnAddress, _InterlockedCompareExchangePointer)
#endif

#define PHASETRACE_DETAIL_PASTE(a, b) a##b
#define PHASETRACE_DETAIL_JOIN(a, b) PHASETRACE_DETAIL_PASTE(a, b)
#define PHASETRACE_DETAIL_QUOTE(words) #words
#define PHASETRACE_DETAIL_TEXT_OF(words) PHASETRACE_DETAIL_QUOTE(words)
/// Expands to `macro arguments`, where `arguments` is a list in parentheses that contains `__VA_ARGS__`.
/// Without this extra step, MSVC's traditional preprocessor passes `__VA_ARGS__` on as a single argument.
#define PHASETRACE_DETAIL_APPLY(macro, arguments) macro arguments

#ifdef PHASETRACE_DETAIL_WINDOWS
#define PHASETRACE_DETAIL_PER_MODULE
#define PHASETRACE_DETAIL_WEAK __declspec(selectany)
#else
/// Gives each executable or shared library its own copy, whatever flags it is linked with.
#define PHASETRACE_DETAIL_PER_MODULE __attribute__((visibility("hidden")))
/// On a variable: many files may define it, and the linker keeps one definition. On a function, except on
/// Windows: the function may be undefined, and its address is then null.
#define PHASETRACE_DETAIL_WEAK __attribute__((weak))
#endif

#ifdef PHASETRACE_DETAIL_GNU
#define PHASETRACE_DETAIL_HOT __attribute__((always_inline))
/// Turns off optimisation and inlining. It is for a function that runs once but is compiled in every
/// instrumented file, where optimising it would be the library's largest cost in compile time.
#ifdef __clang__
#define PHASETRACE_DETAIL_RUNS_ONCE __attribute__((optnone))
#else
#define PHASETRACE_DETAIL_RUNS_ONCE __attribute__((optimize("O0")))
#endif
#define PHASETRACE_DETAIL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/// May be false for a string literal, but is never true for any other text.
#define PHASETRACE_DETAIL_IS_LITERAL(text) __builtin_constant_p(text)
#define PHASETRACE_DETAIL_LENGTH(text) __builtin_strlen(text)
#else
#include <string.h>
#define PHASETRACE_DETAIL_HOT
#define PHASETRACE_DETAIL_RUNS_ONCE
#define PHASETRACE_DETAIL_UNLIKELY(condition) (!!(condition))
#define PHASETRACE_DETAIL_IS_LITERAL(text) 0
#define PHASETRACE_DETAIL_LENGTH(text) strlen(text)
#endif

// clang-format off
#ifndef PHASETRACE_DETAIL_MSVC
/// An acquire load and a release store of a plain variable.
#define PHASETRACE_DETAIL_LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define PHASETRACE_DETAIL_STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
/// A sequentially consistent compare-and-swap: stores `pointer` if `word` is null. Returns the previous
/// value.
#define PHASETRACE_DETAIL_FILL(word, pointer) __sync_val_compare_and_swap(&(word), (void*)0, pointer)
/// Calls `function` with the variable's address at the end of its scope.
#define PHASETRACE_DETAIL_CLEANUP(function) __attribute__((cleanup(function), unused))
/// Turns a warning off between these two macros: `option` in g++ and clang, and `numbers` in MSVC.
#define PHASETRACE_DETAIL_IGNORE(option, numbers) \
  _Pragma("GCC diagnostic push") _Pragma(PHASETRACE_DETAIL_QUOTE(GCC diagnostic ignored option))
#define PHASETRACE_DETAIL_END_IGNORE _Pragma("GCC diagnostic pop")
#else
// With /volatile:ms on x64, a volatile load has acquire ordering and a volatile store has release ordering.
#ifdef __cplusplus
extern "C++" template <class Word> volatile Word* phasetrace_detail_volatile(Word* word) { return word; }
#define PHASETRACE_DETAIL_VOLATILE(word) (*phasetrace_detail_volatile(&(word)))
#else
#define PHASETRACE_DETAIL_VOLATILE(word) (*(__typeof__(word) volatile*)&(word))
#endif
#define PHASETRACE_DETAIL_LOAD(word) PHASETRACE_DETAIL_VOLATILE(word)
#define PHASETRACE_DETAIL_STORE(word, value) do { PHASETRACE_DETAIL_VOLATILE(word) = (value); } while (0)
#define PHASETRACE_DETAIL_FILL(word, pointer) _InterlockedCompareExchangePointer(&(word), pointer, 0)
#define PHASETRACE_DETAIL_IGNORE(option, numbers) __pragma(warning(push)) __pragma(warning(disable : numbers))
#define PHASETRACE_DETAIL_END_IGNORE __pragma(warning(pop))
#endif

/// Around C code, which a C++ compiler may warn about.
#ifdef __cplusplus
#define PHASETRACE_DETAIL_BEGIN_C \
  PHASETRACE_DETAIL_IGNORE("-Wold-style-cast", 4505) \
  PHASETRACE_DETAIL_IGNORE("-Wzero-as-null-pointer-constant", 4127) \
  extern "C" {
#define PHASETRACE_DETAIL_END_C } PHASETRACE_DETAIL_END_IGNORE PHASETRACE_DETAIL_END_IGNORE
#else
#define PHASETRACE_DETAIL_BEGIN_C
#define PHASETRACE_DETAIL_END_C
#endif
// clang-format on
