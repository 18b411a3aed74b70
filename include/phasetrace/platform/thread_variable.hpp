// Thread-local variables that are quick to reach, need no allocation, and last until their thread is gone.
//
//     PHASETRACE_DETAIL_THREAD_VARIABLE(depth) static inline int depth = 0;
//     ++os::of_this_thread(depth);
//
// The name in the macro differs for each variable. The value is plain data, with a constant initialiser.
#pragma once

#include <phasetrace/platform/compiler.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

#if defined(__MINGW64__) && defined(__x86_64__) && !defined(__clang__)

// MinGW's g++ emulates `thread_local`: each use is a call, the first use aborts when there is no memory, and
// the values are freed while the thread may still record. So this code uses the loader's native TLS, as MSVC
// does. The loader gives each thread a copy of the module's .tls section, and gs:0x58 points to the array of
// those copies.
#define PHASETRACE_DETAIL_THREAD_VARIABLE(name)                                                              \
  __attribute__((section(".tls$P" PHASETRACE_DETAIL_TEXT_OF(PHASETRACE_DETAIL_RELEASE) #name)))

template <class Value>
PHASETRACE_DETAIL_HOT inline Value& of_this_thread(Value& original) noexcept {
  std::uintptr_t copies = 0, own = 0;
  // Volatile, so that the result is not cached: a fiber may resume on another thread.
  __asm__ volatile("{movq %%gs:0x58, %0|mov %0, gs:[0x58]}\n"
                   "{movl _tls_index(%%rip), %k1|mov %k1, _tls_index[rip]}\n"
                   "{movq (%0, %1, 8), %1|mov %1, [%0 + %1 * 8]}\n"
                   "{leaq _tls_start(%%rip), %0|lea %0, _tls_start[rip]}\n"
                   "{subq %0, %1|sub %1, %0}\n"
                   "{addq %2, %1|add %1, %2}"
                   : "=&r"(copies), "=&r"(own)
                   : "r"(&original));
  return *reinterpret_cast<Value*>(own);
}

#else

#define PHASETRACE_DETAIL_THREAD_VARIABLE(name) thread_local

template <class Value>
PHASETRACE_DETAIL_HOT inline Value& of_this_thread(Value& own) noexcept {
  return own;
}

#endif

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
