// The compiler's attributes and builtins. Every instrumented file includes this header, so it must stay cheap
// to compile.
//
// This file has what standard C++ cannot express. compilers/ has the rest, in two versions: one with the
// builtins of g++ and clang, and one in standard C++.
#pragma once

#include <phasetrace/platform/attributes.h>
#include <phasetrace/support/build_mode.hpp>

#include <cstdint>

// clang-format off
#ifndef PHASETRACE_DETAIL_MSVC

#define PHASETRACE_DETAIL_OUT_OF_LINE __attribute__((noinline))
#define PHASETRACE_DETAIL_UNREACHABLE() __builtin_unreachable()
/// The enclosing function's name, with its types.
#define PHASETRACE_DETAIL_SIGNATURE __PRETTY_FUNCTION__
/// The caller's stack pointer at the call of the enclosing function. It is lower for a deeper caller.
#define PHASETRACE_DETAIL_CALLER_STACK() reinterpret_cast<::std::uintptr_t>(__builtin_dwarf_cfa())
/// Starts the definition of `void name()`, which runs when its module loads: ahead of static constructors,
/// in the order of `step` from 1 to 9, and perhaps once for each file that includes it.
#define PHASETRACE_DETAIL_AT_LOAD(step, name) \
  PHASETRACE_DETAIL_PER_MODULE __attribute__((constructor(100 + step))) inline void name() noexcept

#else

#define PHASETRACE_DETAIL_OUT_OF_LINE __declspec(noinline)
#define PHASETRACE_DETAIL_UNREACHABLE() __assume(0)
#define PHASETRACE_DETAIL_SIGNATURE __FUNCSIG__
#define PHASETRACE_DETAIL_CALLER_STACK() reinterpret_cast<::std::uintptr_t>(_AddressOfReturnAddress())
/// Starts the definition of a pointer in one of the C runtime's sections. Nothing refers to the pointer, so
/// the linker is told to keep it.
#define PHASETRACE_DETAIL_IN_SECTION(place, type, name) \
  __pragma(section(place, read)) \
  __pragma(comment(linker, "/include:" PHASETRACE_DETAIL_TEXT_OF(name))) \
  extern "C" __declspec(allocate(place)) __declspec(selectany) type const name
// The linker sorts these sections by name, and static constructors are in .CRT$XCU.
// NOLINTBEGIN(misc-definitions-in-headers): the linker keeps one
#define PHASETRACE_DETAIL_AT_LOAD(step, name) \
  inline void name() noexcept; \
  using name##_pointer = void (*)(); \
  PHASETRACE_DETAIL_IN_SECTION(".CRT$XCT" #step, name##_pointer, \
                               PHASETRACE_DETAIL_JOIN(phasetrace_##name##_, PHASETRACE_DETAIL_RELEASE)) = name; \
  inline void name() noexcept
// NOLINTEND(misc-definitions-in-headers)

#endif

/// Expands to `macro(name, ...)` with a name that differs at each use, even on one line.
#if defined(__clang__) && __clang_major__ >= 22 // With -Wpedantic, it warns about __COUNTER__.
#define PHASETRACE_DETAIL_WITH_UNIQUE_NAME(macro, ...) \
  _Pragma("clang diagnostic push") \
  _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"") \
  PHASETRACE_DETAIL_AFTER_COUNTING(macro, __COUNTER__, __VA_ARGS__)
#define PHASETRACE_DETAIL_AFTER_COUNTING(macro, number, ...) \
  _Pragma("clang diagnostic pop") macro(PHASETRACE_DETAIL_JOIN(phasetrace_, number), __VA_ARGS__)
#else
#define PHASETRACE_DETAIL_WITH_UNIQUE_NAME(macro, ...) macro(PHASETRACE_DETAIL_JOIN(phasetrace_, __COUNTER__), __VA_ARGS__)
#endif
// clang-format on

#ifdef PHASETRACE_DETAIL_WINDOWS
// Empty, because one explicit export would stop MinGW from exporting the rest of a user's DLL automatically.
#define PHASETRACE_DETAIL_EXPORTED
#else
/// Visible to other modules, and kept by link-time optimisation.
#define PHASETRACE_DETAIL_EXPORTED __attribute__((visibility("default"), used))
/// Runs a function after its module's static destructors. On Windows, only an early `atexit` does that.
#define PHASETRACE_DETAIL_AT_UNLOAD __attribute__((destructor(101)))
#endif

#if defined(PHASETRACE_DETAIL_WINDOWS) || !defined(__GNUC__)
#define PHASETRACE_DETAIL_CAN_COUNT_BLOCKS false
#define PHASETRACE_DETAIL_UNCOUNTED PHASETRACE_DETAIL_OUT_OF_LINE
#elif __has_attribute(no_sanitize_coverage)
#define PHASETRACE_DETAIL_CAN_COUNT_BLOCKS true
/// The function is not inlined, and -fsanitize-coverage does not instrument it or the PHASETRACE_DETAIL_HOT
/// functions that it inlines.
#define PHASETRACE_DETAIL_UNCOUNTED __attribute__((noinline, no_sanitize_coverage))
#elif defined(__clang__) && __clang_major__ >= 13
#define PHASETRACE_DETAIL_CAN_COUNT_BLOCKS true
#define PHASETRACE_DETAIL_UNCOUNTED __attribute__((noinline, no_sanitize("coverage")))
#else
#define PHASETRACE_DETAIL_CAN_COUNT_BLOCKS false
#define PHASETRACE_DETAIL_UNCOUNTED PHASETRACE_DETAIL_OUT_OF_LINE
#endif

#ifdef PHASETRACE_DETAIL_GNU
#include <phasetrace/platform/compilers/gnu.hpp>
#else
#include <phasetrace/platform/compilers/standard.hpp>
#endif
