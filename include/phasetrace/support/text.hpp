// What counts as text in the API: a C string, or anything with data() and size().
#pragma once

#include <phasetrace/platform/compiler.hpp>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

template <class T>
const T& some() noexcept;

template <class T, class = void>
inline constexpr bool is_string_class = false;
template <class T>
inline constexpr bool
    is_string_class<T, std::void_t<decltype(some<T>().data()), decltype(some<T>().size())>> =
        std::is_convertible_v<decltype(some<T>().data()), const char*>;

template <class T>
inline constexpr bool is_c_string =
    std::is_same_v<std::decay_t<T>, const char*> || std::is_same_v<std::decay_t<T>, char*>;

template <class T>
inline constexpr bool is_text = is_c_string<T> || is_string_class<T>;

} // namespace detail

/// A parameter that takes any text, and borrows it for the call. A null C string is empty.
class text_view : public std::string_view {
public:
  constexpr text_view() noexcept = default;
  constexpr text_view(const char* text) noexcept : std::string_view{text != nullptr ? text : ""} {}
  template <class Text, std::enable_if_t<detail::is_string_class<Text>, int> = 0>
  constexpr text_view(const Text& text) noexcept
      : std::string_view{text.data(), static_cast<std::size_t>(text.size())} {}
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
