// Hints to the optimiser, atomic words and wide arithmetic, with the builtins of g++ and clang.
#pragma once

#include <phasetrace/platform/attributes.h>
#include <phasetrace/support/build_mode.hpp>

#include <cstddef>
#include <cstdint>

/// Do not use this on a function that inline code calls from users' functions. g++ 12 would treat the code
/// after the call as cold too, and optimise the user's work for size.
#define PHASETRACE_DETAIL_COLD __attribute__((noinline, cold))
/// The function is not inlined, but everything that it calls is inlined into it, unless marked out of line.
#define PHASETRACE_DETAIL_FLAT __attribute__((noinline, flatten))
/// A thread-local variable that is accessed without calling `__tls_get_addr`, even in a shared library.
#define PHASETRACE_DETAIL_FAST_THREAD_LOCAL __attribute__((tls_model("initial-exec")))

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

// Atomic operations on plain variables, like C++20's std::atomic_ref. The hot headers must not include
// <atomic>, and the structures in abi/ are plain C. Signal-safe.

/// An acquire load.
template <class Word>
PHASETRACE_DETAIL_HOT inline Word load(const Word& word) noexcept {
  return PHASETRACE_DETAIL_LOAD(word);
}
/// A release store.
template <class Word, class Value>
PHASETRACE_DETAIL_HOT inline void store(Word& word, Value value) noexcept {
  PHASETRACE_DETAIL_STORE(word, value);
}
/// A sequentially consistent exchange. Returns the previous value.
template <class Word>
Word exchange(Word& word, Word value) noexcept {
  return __atomic_exchange_n(&word, value, __ATOMIC_SEQ_CST);
}
/// A sequentially consistent compare-and-swap: stores `value` if `word` equals `vacant`. Unlike most such
/// functions, it returns the word's value after the operation.
template <class Word>
PHASETRACE_DETAIL_HOT inline Word claim(Word& word, Word value, Word vacant = {}) noexcept {
  const Word found = __sync_val_compare_and_swap(&word, vacant, value);
  return found == vacant ? value : found;
}
/// Adds 1 and returns the new value. Like `store`, it has release ordering, so a reader that sees the new
/// count with `load` also sees the earlier writes. It does not acquire.
inline std::uint64_t increment(std::uint64_t& word) noexcept {
  return __atomic_add_fetch(&word, 1, __ATOMIC_RELEASE);
}

/// Stops the compiler from moving memory accesses across this point, so a signal handler on this thread sees
/// them in order. It emits no instruction, and orders nothing for other threads.
PHASETRACE_DETAIL_HOT inline void compiler_fence() noexcept { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
/// A sequentially consistent fence. It avoids std::atomic_thread_fence, which g++ warns about under
/// ThreadSanitizer.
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

/// `calloc` and `free`, without including <cstdlib>. Unlike `new (std::nothrow)`, `allocate` never calls the
/// host's new handler, which in LLVM ends the process.
inline void* allocate(std::size_t size) noexcept { return __builtin_calloc(1, size); }
inline void deallocate(void* memory) noexcept { __builtin_free(memory); }

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
