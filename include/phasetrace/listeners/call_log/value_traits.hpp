// Type traits that detect, without ever causing a compile error, the ways in which a type can be shown.
#pragma once

#include <phasetrace/listeners/call_log/writer.hpp>

#include <fmt/format.h>

#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <ostream>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

template <class Named>
constexpr const char* signature_naming() noexcept {
  return PHASETRACE_DETAIL_SIGNATURE;
}

/// The type's name as the compiler spells it, without the keyword that MSVC puts first. Needs no RTTI.
template <class Named>
constexpr std::string_view type_name() noexcept {
  constexpr std::string_view known = "double", model = signature_naming<double>();
  std::string_view name = signature_naming<Named>();
  name.remove_prefix(model.rfind(known));
  name.remove_suffix(model.size() - model.rfind(known) - known.size());
  const std::string_view word = name.substr(0, name.find(' ') + 1);
  const bool has_keyword = word == "class " || word == "struct " || word == "union " || word == "enum ";
  return name.substr(has_keyword ? word.size() : 0);
}

template <template <class> class Use, class T, class = void>
inline constexpr bool can = false;
template <template <class> class Use, class T>
inline constexpr bool can<Use, T, std::void_t<Use<T>>> = true;

template <template <class...> class Template, class T>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template, Template<Arguments...>> = true;

/// An integration specialises this for types that its library has its own way to print. It has the same
/// members as `trace_formatter`, but is tried only after text, numbers and fmt.
template <class Value, class Enable = void>
struct foreign_formatter {};

template <class T>
using take_size = std::integral_constant<std::size_t, sizeof(T)>;
template <class T>
using use_trace_formatter =
    decltype(trace_formatter<T>::format(std::declval<trace_writer&>(), std::declval<const T&>()));
template <class T>
using use_foreign_formatter =
    decltype(foreign_formatter<T>::format(std::declval<trace_writer&>(), std::declval<const T&>()));
template <class T>
using use_format_as = decltype(format_as(std::declval<const T&>()));
/// A std::filesystem::path on Windows.
template <class T>
using use_as_wide_path = std::enable_if_t<std::is_same_v<typename T::value_type, wchar_t>,
                                          decltype(std::declval<const T&>().generic_u8string())>;
template <class T>
using use_as_map =
    std::void_t<typename T::key_type, typename T::mapped_type, typename T::value_type::first_type>;
template <class T>
using use_as_set = typename T::key_type;

template <class T>
inline constexpr bool is_standard = type_name<T>().substr(0, 5) == "std::";

template <class T>
using iterator_of = decltype(std::begin(std::declval<const T&>()));

/// Accepts only forward ranges, because showing a stream or a generator would consume it. It also rejects a
/// standard type whose elements have the same type, such as std::filesystem::path, which would recurse
/// without end.
template <class T>
using use_as_range =
    std::enable_if_t<std::is_base_of_v<std::forward_iterator_tag,
                                       typename std::iterator_traits<iterator_of<T>>::iterator_category> &&
                         !(is_standard<T> &&
                           std::is_same_v<std::decay_t<decltype(*std::declval<iterator_of<T>&>())>, T>),
                     decltype(std::declval<iterator_of<T>&>() != std::end(std::declval<const T&>()))>;

/// A range whose iterator has only what a range-based `for` needs, and no category. If dereferencing gives an
/// lvalue, the iterator is assumed to be multi-pass.
template <class T>
using use_as_plain_range =
    std::enable_if_t<std::is_lvalue_reference_v<decltype(*std::declval<iterator_of<T>&>())>,
                     decltype(++std::declval<iterator_of<T>&>() != std::end(std::declval<const T&>()))>;

template <class T>
using take_iterator_category = typename std::iterator_traits<iterator_of<T>>::iterator_category;

template <class T>
inline constexpr bool is_range =
    can<take_iterator_category, T> ? can<use_as_range, T> : can<use_as_plain_range, T>;

template <class T>
inline constexpr bool is_single_pass = can<iterator_of, T> && !is_range<T>;

template <class T>
inline constexpr bool is_smart_pointer = is_instance<std::unique_ptr, T> || is_instance<std::shared_ptr, T>;

/// The standard wrappers whose contents the log shows in its own way.
template <class T>
inline constexpr bool is_taken_apart =
    is_smart_pointer<T> || is_instance<std::optional, T> || is_instance<std::variant, T> ||
    is_instance<std::reference_wrapper, T> || is_instance<std::tuple, T> || is_instance<std::pair, T>;

/// Whether fmt has a real formatter for `T`. `is_formattable` alone is not enough: old versions of fmt format
/// an enum or a class as the number that it converts to, and a lambda as `true`.
template <class T>
constexpr bool fmt_formats() noexcept {
  if constexpr (std::is_default_constructible_v<fmt::formatter<T>> || can<use_format_as, T>)
    return fmt::is_formattable<const T&>::value;
  else
    return false;
}

/// A probe for <fmt/ranges.h>. fmt can format this type only if that header is included, and fmt then formats
/// every range in full.
template <class Dependent>
struct any_range {
  const int* begin() const noexcept { return nullptr; }
  const int* end() const noexcept { return nullptr; }
};

// Calling `operator<<` by name excludes the stream's member operators. Those would print a pointer as its
// address, and a class or an enum as whatever number it converts to.
namespace streaming {

struct only_converts {};
// These win over the standard library's operators for characters, to which a small enum converts.
only_converts operator<<(std::ostream&, char);
only_converts operator<<(std::ostream&, signed char);
only_converts operator<<(std::ostream&, unsigned char);

template <class T>
auto insert(std::ostream& out, const T& value)
    -> std::enable_if_t<!std::is_same_v<decltype(operator<<(out, value)), only_converts>> {
  operator<<(out, value);
}

} // namespace streaming

template <class T>
using use_stream = decltype(streaming::insert(std::declval<std::ostream&>(), std::declval<const T&>()));

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
