// Giving up on a name that clang would never finish printing.
//
// A type's name can double in length with each level of nesting, although compiling the type takes no time.
// Clang prints each template argument into a buffer and then writes that buffer out. So one very long write
// reveals such a name, and the hook leaves the printer with `longjmp`.
#pragma once

#include "redirect.hpp"

#include <csetjmp>
#include <cstddef>

namespace phasetrace::hooks::name_limit {

inline constexpr std::size_t longest_write = std::size_t{1} << 20U;

/// Null unless this thread is printing a name for the hook.
inline thread_local std::jmp_buf* way_out = nullptr;

inline void* write(void* stream, const char* bytes, std::size_t size);
inline redirection stream_write{"_ZN4llvm11raw_ostream5writeEPKcm", write};

inline void* write(void* stream, const char* bytes, std::size_t size) {
  // The frames that this jump skips own only their buffers, which are leaked.
  if (size > longest_write && way_out != nullptr)
    _longjmp(*way_out, 1);
  return stream_write.call(write, stream, bytes, size);
}

/// False if `print` was abandoned.
template <class Print>
bool try_to(Print print) {
  std::jmp_buf here;
  if (_setjmp(here) != 0) {
    way_out = nullptr;
    return false;
  }
  way_out = &here;
  print();
  way_out = nullptr;
  return true;
}

} // namespace phasetrace::hooks::name_limit
