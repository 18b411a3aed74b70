// What the compiler and the build mode decide: attributes, and the names that keep mixed builds apart.
#pragma once

#include <phasetrace/support/build_mode.hpp>

// Without this, the library is in its portable mode: os/ keeps to POSIX, and there is no sampler.
#if defined(__linux__) && !defined(PHASETRACE_PORTABLE)
#define PHASETRACE_DETAIL_LINUX
#endif

/// Gives each executable or shared library its own copy, whatever flags it is linked with.
#define PHASETRACE_DETAIL_PER_MODULE __attribute__((visibility("hidden")))
/// Not for a function whose call is inlined into users' code: g++ 12 then takes the code after it for cold
/// too, and optimises the user's work for size.
#define PHASETRACE_DETAIL_COLD __attribute__((noinline, cold))
#define PHASETRACE_DETAIL_OUT_OF_LINE __attribute__((noinline))
/// Out of line, with all that it calls inlined but what is itself marked out of line.
#define PHASETRACE_DETAIL_FLAT __attribute__((noinline, flatten))
#define PHASETRACE_DETAIL_HOT __attribute__((always_inline))
/// For what runs once but is compiled in every file that emits, where optimising it would be the largest
/// cost. It is never inlined.
#ifdef __clang__
#define PHASETRACE_DETAIL_RUNS_ONCE __attribute__((optnone))
#else
#define PHASETRACE_DETAIL_RUNS_ONCE __attribute__((optimize("O0")))
#endif
#define PHASETRACE_DETAIL_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), false)

#define PHASETRACE_DETAIL_PASTE(a, b) a##b
#define PHASETRACE_DETAIL_JOIN(a, b) PHASETRACE_DETAIL_PASTE(a, b)
