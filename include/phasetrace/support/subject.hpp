// What a phase works on.
#pragma once

#include <phasetrace/abi/convert.hpp>

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// A function, a file or another input, and optionally its size in a unit of the caller's choice.
///
/// A subject borrows its text, as a std::string_view does. But it copies the text of a temporary that owns
/// its text, so that a callable which builds a subject may `return subject{node.describe(), n}`.
class subject {
public:
  template <class Text, class Size = int,
            std::enable_if_t<detail::is_text<std::decay_t<Text>> && std::is_integral_v<Size>, int> = 0>
  subject(Text&& text, Size size = -1) noexcept
      : view_{detail::to_raw(text_view{text}), static_cast<std::int64_t>(size)} {
    // A temporary owns its text if it has something to free, or if the text lies inside it.
    if constexpr (!std::is_reference_v<Text> && !std::is_pointer_v<Text>)
      if (!std::is_trivially_destructible_v<Text> ||
          lies_inside(view_.text.data, &reinterpret_cast<const char&>(text), sizeof(Text)))
        keep_copy();
  }

  subject(const subject& other) noexcept : view_{other.view_} {
    if (other.copy_ != nullptr)
      keep_copy();
  }
  subject& operator=(const subject&) = delete;
  ~subject() {
    if (copy_ != nullptr)
      detail::os::deallocate(copy_);
  }

  std::string_view text() const noexcept { return detail::from_raw(view_.text); }
  /// Negative if none was given.
  std::int64_t size() const noexcept { return view_.size; }

private:
  static bool lies_inside(const char* text, const char* object, std::size_t size) noexcept {
    return reinterpret_cast<std::uintptr_t>(text) - reinterpret_cast<std::uintptr_t>(object) < size;
  }

  void keep_copy() noexcept {
    copy_ = static_cast<char*>(detail::os::allocate(view_.text.size + 1));
    view_.text = {copy_, copy_ != nullptr ? text().copy(copy_, view_.text.size) : 0};
  }

  detail::raw_subject view_;
  char* copy_ = nullptr;
};

namespace detail {

template <class Build>
using if_lazy = std::enable_if_t<std::is_invocable_v<Build&>, int>;

inline raw_subject view_of(const subject& given) noexcept { return {to_raw(given.text()), given.size()}; }

template <class Text, std::enable_if_t<is_text<Text>, int> = 0>
raw_subject view_of(const Text& text) noexcept {
  return {to_raw(text_view{text}), -1};
}

template <class Size>
raw_subject view_of(text_view text, Size size) noexcept {
  static_assert(std::is_integral_v<Size>, "the size of a subject is an integer");
  return {to_raw(text), static_cast<std::int64_t>(size)};
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
