// Growing text that cannot throw.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/support/utf8.hpp>

#include <cstddef>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// If memory runs out, it drops the text being appended, where a std::string would throw or abort.
class text_buffer {
public:
  text_buffer() noexcept = default;
  text_buffer(text_buffer&& other) noexcept
      : data_{std::exchange(other.data_, nullptr)}, size_{std::exchange(other.size_, 0)},
        capacity_{std::exchange(other.capacity_, 0)} {}
  text_buffer& operator=(text_buffer&&) = delete;
  ~text_buffer() { std::free(data_); }

  void append(std::string_view text) noexcept {
    if (text.size() <= capacity_ - size_ || grow(text.size()))
      size_ += text.copy(data_ + size_, text.size());
  }

  void append(std::size_t count, char repeated) noexcept {
    while (count-- != 0)
      append({&repeated, 1});
  }

  /// With line breaks, other controls and invalid bytes spelled out.
  PHASETRACE_DETAIL_OUT_OF_LINE void append_escaped(std::string_view text) noexcept {
    escape_for_terminal(text, [this](std::string_view piece) { append(piece); });
  }

  void clear() noexcept { size_ = 0; }
  bool empty() const noexcept { return size_ == 0; }
  std::string_view view() const noexcept { return {data_, size_}; }

private:
  PHASETRACE_DETAIL_OUT_OF_LINE bool grow(std::size_t added) noexcept {
    const std::size_t capacity = 2 * size_ + added + 128;
    void* moved = std::realloc(data_, capacity);
    if (moved == nullptr)
      return false;
    data_ = static_cast<char*>(moved);
    capacity_ = capacity;
    return true;
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
