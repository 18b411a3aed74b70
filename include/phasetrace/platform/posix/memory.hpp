// Memory straight from the kernel: zeroed, paid for only where touched, and unseen by the host's allocator.
#pragma once

#include <phasetrace/platform/posix/undisturbed.hpp>

#include <cstddef>
#include <new>
#include <sys/mman.h>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

// LeakSanitizer does not look in such pages, and would fail a sanitized host for what objects there point to.
// These are null in a program without it.
#ifdef __ELF__
static void add_leak_root(const void* start, std::size_t size) noexcept
    __attribute__((weakref("__lsan_register_root_region")));
static void remove_leak_root(const void* start, std::size_t size) noexcept
    __attribute__((weakref("__lsan_unregister_root_region")));
#else
inline void (*add_leak_root)(const void*, std::size_t) = nullptr;
inline void (*remove_leak_root)(const void*, std::size_t) = nullptr;
#endif

/// Null when there is no memory.
inline void* allocate_pages(std::size_t size) noexcept {
  const undisturbed host;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

inline void free_pages(void* pages, std::size_t size) noexcept {
  if (pages != nullptr)
    munmap(pages, size);
}

/// Constructs an object in pages of its own. Null when there is no memory.
template <class Object, class... Arguments>
Object* create_in_pages(Arguments&&... arguments) noexcept {
  void* pages = allocate_pages(sizeof(Object));
  if (pages == nullptr)
    return nullptr;
  if (add_leak_root != nullptr)
    add_leak_root(pages, sizeof(Object));
  if constexpr (sizeof...(Arguments) == 0)
    return new (pages) Object; // With parentheses, it would write zeros to every page.
  else
    return new (pages) Object(std::forward<Arguments>(arguments)...);
}

template <class Object>
void destroy_in_pages(Object* object) noexcept {
  object->~Object();
  if (remove_leak_root != nullptr)
    remove_leak_root(object, sizeof(Object));
  free_pages(object, sizeof(Object));
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
