// Which system and compiler this is, and the attributes and builtins that C code needs too. compiler.hpp has
// the rest.
#pragma once

// With neither of these, the library is in its portable mode: it keeps to POSIX, and there is no sampler.
#if defined(__linux__) && !defined(PHASETRACE_PORTABLE)
#define PHASETRACE_DETAIL_LINUX
#elif defined(_WIN32)
#define PHASETRACE_DETAIL_WINDOWS
#endif

// g++ and clang get their own forms. Any other compiler gets the standard ones, and on Windows MSVC's for
// what the standard lacks. The tests define PHASETRACE_DETAIL_WITHOUT_GNU to run those with clang.
#if (defined(__GNUC__) || defined(__clang__)) && !defined(PHASETRACE_DETAIL_WITHOUT_GNU)
#define PHASETRACE_DETAIL_GNU
#elif defined(PHASETRACE_DETAIL_WINDOWS)
#define PHASETRACE_DETAIL_MSVC
#if (!defined(_M_X64) && !defined(__x86_64__)) || defined(_M_ARM64EC) || defined(_ISO_VOLATILE)
#error "with MSVC, phasetrace needs an x64 target and /volatile:ms, which is its default"
#elif !defined(__cplusplus) && !defined(__clang__) && _MSC_VER < 1939
#error "in C, phasetrace needs the __typeof__ of Visual Studio 17.9"
#endif
// Of <intrin.h>, which is too heavy for every file.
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
/// `macro arguments`, for arguments in parentheses that hold `__VA_ARGS__`. MSVC's traditional preprocessor
/// would otherwise pass all of those on as one.
#define PHASETRACE_DETAIL_APPLY(macro, arguments) macro arguments

#ifdef PHASETRACE_DETAIL_WINDOWS
#define PHASETRACE_DETAIL_PER_MODULE
#define PHASETRACE_DETAIL_WEAK __declspec(selectany)
#else
/// Gives each executable or shared library its own copy, whatever flags it is linked with.
#define PHASETRACE_DETAIL_PER_MODULE __attribute__((visibility("hidden")))
/// A variable that many files define, of which the linker keeps one. Except on Windows, also a function that
/// may be missing.
#define PHASETRACE_DETAIL_WEAK __attribute__((weak))
#endif

#ifdef PHASETRACE_DETAIL_GNU
#define PHASETRACE_DETAIL_HOT __attribute__((always_inline))
/// For what runs once but is compiled in every file that emits, where optimising it would be the largest
/// cost. It is never inlined.
#ifdef __clang__
#define PHASETRACE_DETAIL_RUNS_ONCE __attribute__((optnone))
#else
#define PHASETRACE_DETAIL_RUNS_ONCE __attribute__((optimize("O0")))
#endif
#define PHASETRACE_DETAIL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/// It may be false for a literal, but is never true for other text.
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
/// With acquire and release ordering.
#define PHASETRACE_DETAIL_LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define PHASETRACE_DETAIL_STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
/// Stores the pointer if the word holds null. Returns what it held.
#define PHASETRACE_DETAIL_FILL(word, pointer) __sync_val_compare_and_swap(&(word), (void*)0, pointer)
/// Calls `function` with the variable's address at the end of its scope.
#define PHASETRACE_DETAIL_CLEANUP(function) __attribute__((cleanup(function), unused))
/// Between these two, a warning is off: `option` in g++ and clang, and `numbers` in MSVC.
#define PHASETRACE_DETAIL_IGNORE(option, numbers) \
  _Pragma("GCC diagnostic push") _Pragma(PHASETRACE_DETAIL_QUOTE(GCC diagnostic ignored option))
#define PHASETRACE_DETAIL_END_IGNORE _Pragma("GCC diagnostic pop")
#else
// On x64, MSVC gives volatile accesses that ordering.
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
