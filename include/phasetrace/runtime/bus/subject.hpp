// What a phase works on.
#pragma once

#include <phasetrace/abi/link.hpp>

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// A function, a file or another input, and optionally its size in a unit of the caller's choice.
///
/// It borrows its text as a std::string_view does, but keeps a copy of a temporary string, so that a lazy
/// subject may `return subject{node.describe(), n}`.
class subject {
public:
  template <class Text, class Size = int,
            std::enable_if_t<detail::is_text<std::decay_t<Text>> && std::is_integral_v<Size>, int> = 0>
  subject(Text&& text, Size size = -1) noexcept : view_{text_view{text}, static_cast<std::int64_t>(size)} {
    if constexpr (!std::is_reference_v<Text> && !std::is_trivially_destructible_v<Text>)
      keep_copy();
  }

  subject(const subject& other) noexcept : view_{other.view_} {
    if (other.copy_ != nullptr)
      keep_copy();
  }
  subject& operator=(const subject&) = delete;
  ~subject() {
    if (copy_ != nullptr)
      __builtin_free(copy_);
  }

  std::string_view text() const noexcept { return view_.text; }
  /// Negative if none was given.
  std::int64_t size() const noexcept { return view_.size; }

private:
  void keep_copy() noexcept {
    copy_ = static_cast<char*>(__builtin_malloc(view_.text.size() + 1));
    view_.text = {copy_, copy_ != nullptr ? view_.text.copy(copy_, view_.text.size()) : 0};
  }

  detail::subject_view view_;
  char* copy_ = nullptr;
};

namespace detail {

inline subject_view view_of(const subject& given) noexcept { return {given.text(), given.size()}; }

template <class Text, std::enable_if_t<is_text<Text>, int> = 0>
subject_view view_of(const Text& text) noexcept {
  return {text_view{text}, -1};
}

template <class Size>
subject_view view_of(text_view text, Size size) noexcept {
  static_assert(std::is_integral_v<Size>, "the size of a subject is an integer");
  return {text, static_cast<std::int64_t>(size)};
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
