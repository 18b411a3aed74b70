// The buffer that output formats write to. It passes text to a sink in blocks, so memory use is constant.
#pragma once

#include <phasetrace/platform/compiler.hpp>

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class output {
public:
  using sink = std::function<void(std::string_view)>;

  explicit output(sink destination) : destination_{std::move(destination)} {}
  explicit output(std::string& text) : output{[&text](std::string_view piece) { text += piece; }} {}
  output(const output&) = delete;
  output& operator=(const output&) = delete;
  ~output() { flush(); }

  PHASETRACE_DETAIL_HOT void put(char character) { put({&character, 1}); }

  PHASETRACE_DETAIL_HOT void put(std::string_view text) {
    if (PHASETRACE_DETAIL_UNLIKELY(text.size() > block_size - size_))
      return put_across_blocks(text);
    size_ += text.copy(block_->data() + size_, text.size());
  }

  /// Writes many small pieces straight into the buffer. `write(char* begin)` may fill up to `most` bytes, and
  /// must return the end of what it wrote.
  template <class Write>
  PHASETRACE_DETAIL_HOT void put_in_place(std::size_t most, Write write) {
    if (PHASETRACE_DETAIL_UNLIKELY(most > block_size - size_))
      flush();
    size_ = static_cast<std::size_t>(write(block_->data() + size_) - block_->data());
  }

  /// If the sink may throw, call this after the last write. Otherwise the destructor flushes, and an
  /// exception there terminates the program.
  void flush() {
    if (size_ != 0)
      destination_({block_->data(), std::exchange(size_, 0)});
  }

private:
  static constexpr std::size_t block_size = std::size_t{256} * 1024;
  using block = std::array<char, block_size>;

  /// Never splits `text` between two blocks, so no UTF-8 character is split either.
  PHASETRACE_DETAIL_OUT_OF_LINE void put_across_blocks(std::string_view text) {
    flush();
    if (text.size() > block_size)
      destination_(text);
    else
      size_ = text.copy(block_->data(), text.size());
  }

  sink destination_;
  std::unique_ptr<block> block_{new block}; // Not make_unique, which would touch every page.
  std::size_t size_ = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
