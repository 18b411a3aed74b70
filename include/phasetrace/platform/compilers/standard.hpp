// The functions and macros of gnu.hpp, in standard C++. gnu.hpp documents them.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#define PHASETRACE_DETAIL_COLD PHASETRACE_DETAIL_OUT_OF_LINE
#define PHASETRACE_DETAIL_FLAT PHASETRACE_DETAIL_OUT_OF_LINE
#define PHASETRACE_DETAIL_FAST_THREAD_LOCAL

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// As C++20's std::atomic_ref.
template <class Word>
std::atomic<Word>& as_atomic(const Word& word) noexcept {
  static_assert(sizeof(std::atomic<Word>) == sizeof(Word) && std::atomic<Word>::is_always_lock_free);
  return *static_cast<std::atomic<Word>*>(static_cast<void*>(const_cast<Word*>(&word)));
}

template <class Word>
Word load(const Word& word) noexcept {
  return as_atomic(word).load(std::memory_order_acquire);
}
template <class Word, class Value>
void store(Word& word, Value value) noexcept {
  as_atomic(word).store(static_cast<Word>(value), std::memory_order_release);
}
template <class Word>
Word exchange(Word& word, Word value) noexcept {
  return as_atomic(word).exchange(value);
}
template <class Word>
Word claim(Word& word, Word value, Word vacant = {}) noexcept {
  return as_atomic(word).compare_exchange_strong(vacant, value) ? value : vacant;
}
inline std::uint64_t increment(std::uint64_t& word) noexcept {
  return as_atomic(word).fetch_add(1, std::memory_order_release) + 1;
}

inline void compiler_fence() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }
inline void full_fence() noexcept { std::atomic_thread_fence(std::memory_order_seq_cst); }

inline bool add_overflows(std::int64_t a, std::int64_t b, std::int64_t& sum) noexcept {
  sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  return (a < 0) == (b < 0) && (sum < 0) != (a < 0);
}

/// Long multiplication with digits of 32 bits. No sum here can overflow.
inline std::uint64_t folded_product(std::uint64_t a, std::uint64_t b) noexcept {
  constexpr std::uint64_t digit = 0xFFFFFFFFU;
  const std::uint64_t a_low = a & digit, a_high = a >> 32U, b_low = b & digit, b_high = b >> 32U;
  const std::uint64_t first = a_high * b_low + (a_low * b_low >> 32U);
  const std::uint64_t second = a_low * b_high + (first & digit);
  return a * b ^ (a_high * b_high + (first >> 32U) + (second >> 32U));
}

inline void prefetch(const void* /*address*/) noexcept {}

inline void* allocate(std::size_t size) noexcept { return std::calloc(1, size); }
inline void deallocate(void* memory) noexcept { std::free(memory); }

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
