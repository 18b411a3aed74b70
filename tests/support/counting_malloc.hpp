// Counts each thread's calls of malloc. Only one file of a program may include it.
#pragma once

#include <cstddef>
#include <cstdlib>

namespace test {
inline thread_local std::size_t allocations = 0;
} // namespace test

// Sanitizers bring their own allocator, which cannot be wrapped like this.
#if defined(__GLIBC__) && !defined(SANITIZED)
#define COUNTS_ALLOCATIONS

void* libc_malloc(std::size_t size) __asm__("__libc_malloc");
// NOLINTNEXTLINE(misc-definitions-in-headers): an inline one would not replace the C library's.
extern "C" __attribute__((visibility("default"))) void* malloc(std::size_t size) noexcept {
  ++test::allocations;
  return libc_malloc(size);
}

#endif
