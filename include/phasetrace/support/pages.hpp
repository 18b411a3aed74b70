// Objects and buffers in memory that comes straight from the kernel. The host's allocator, which may itself
// be instrumented, never sees it.
#pragma once

#include <phasetrace/platform/system.hpp>

#include <cstddef>
#include <new>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Constructs an object in zeroed pages of its own. Null when there is no memory.
template <class Object, class... Arguments>
Object* create_in_pages(Arguments&&... arguments) noexcept {
  void* pages = os::allocate_pages(sizeof(Object));
  if (pages == nullptr)
    return nullptr;
  os::show_to_leak_checker(pages, sizeof(Object), true);
  if constexpr (sizeof...(Arguments) == 0)
    return new (pages) Object; // No parentheses: they would write zeros to every page.
  else
    return new (pages) Object(std::forward<Arguments>(arguments)...);
}

template <class Object>
void destroy_in_pages(Object* object) noexcept {
  object->~Object();
  os::show_to_leak_checker(object, sizeof(Object), false);
  os::free_pages(object, sizeof(Object));
}

/// A zeroed array of plain data, which is freed at the end of its scope.
template <class Item>
class page_array {
public:
  explicit page_array(std::size_t count) noexcept
      : size_{count * sizeof(Item)}, items_{count != 0 ? static_cast<Item*>(os::allocate_pages(size_))
                                                       : nullptr} {}
  ~page_array() { os::free_pages(items_, size_); }
  page_array(const page_array&) = delete;
  page_array& operator=(const page_array&) = delete;

  /// Null when there is no memory, or no item.
  Item* data() const noexcept { return items_; }
  Item& operator[](std::size_t index) const noexcept { return items_[index]; }

private:
  std::size_t size_;
  Item* items_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
