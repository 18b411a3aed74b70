// Hints to the optimiser, atomic words and wide arithmetic, with the builtins of g++ and clang.
#pragma once

#include <phasetrace/platform/attributes.h>
#include <phasetrace/support/build_mode.hpp>

#include <cstddef>
#include <cstdint>

/// Not for a function whose call is inlined into users' code: g++ 12 then takes the code after it for cold
/// too, and optimises the user's work for size.
#define PHASETRACE_DETAIL_COLD __attribute__((noinline, cold))
/// Out of line, with all that it calls inlined but what is itself marked out of line.
#define PHASETRACE_DETAIL_FLAT __attribute__((noinline, flatten))
/// Reached with no call, also in a shared library.
#define PHASETRACE_DETAIL_FAST_THREAD_LOCAL __attribute__((tls_model("initial-exec")))

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

// The little of <atomic> that the hot headers and the plain C structures need. Signal-safe.

/// Acquire.
template <class Word>
PHASETRACE_DETAIL_HOT inline Word load(const Word& word) noexcept {
  return PHASETRACE_DETAIL_LOAD(word);
}
/// Release.
template <class Word, class Value>
PHASETRACE_DETAIL_HOT inline void store(Word& word, Value value) noexcept {
  PHASETRACE_DETAIL_STORE(word, value);
}
/// Returns what it held.
template <class Word>
Word exchange(Word& word, Word value) noexcept {
  return __atomic_exchange_n(&word, value, __ATOMIC_SEQ_CST);
}
/// Stores `value` if the word holds `vacant`. Returns what it holds afterwards.
template <class Word>
PHASETRACE_DETAIL_HOT inline Word claim(Word& word, Word value, Word vacant = {}) noexcept {
  const Word found = __sync_val_compare_and_swap(&word, vacant, value);
  return found == vacant ? value : found;
}
/// Returns the new value.
inline std::uint64_t increment(std::uint64_t& word) noexcept {
  return __atomic_add_fetch(&word, 1, __ATOMIC_RELEASE);
}

/// Keeps the order of memory accesses as a signal handler on this thread sees it. It costs no instruction.
PHASETRACE_DETAIL_HOT inline void compiler_fence() noexcept { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
/// Not std::atomic_thread_fence, which g++ warns about under ThreadSanitizer.
inline void full_fence() noexcept { __sync_synchronize(); }

/// True if the sum does not fit.
inline bool add_overflows(std::int64_t a, std::int64_t b, std::int64_t& sum) noexcept {
  return __builtin_add_overflow(a, b, &sum);
}

/// The two halves of the 128-bit product, combined by exclusive or.
inline std::uint64_t folded_product(std::uint64_t a, std::uint64_t b) noexcept {
  __extension__ using wide = unsigned __int128;
  const wide product = wide{a} * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

inline void prefetch(const void* address) noexcept { __builtin_prefetch(address); }

/// `calloc` and `free`, without their header. Unlike `new (std::nothrow)`, it never calls the host's new
/// handler, which in LLVM ends the process.
inline void* allocate(std::size_t size) noexcept { return __builtin_calloc(1, size); }
inline void deallocate(void* memory) noexcept { __builtin_free(memory); }

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
