// How the log shows a value of any type.
#pragma once

#include <phasetrace/listeners/call_log/value_traits.hpp>
#include <phasetrace/listeners/call_log/writer.hpp>

#include <fmt/format.h>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <ostream>
#include <streambuf>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Lets fmt and streams write directly to a `trace_writer`, so that text past the length limit is never
/// stored.
class writer_adapter final : public std::streambuf {
public:
  using value_type = char;
  explicit writer_adapter(trace_writer& out) : out_{out} {}
  void push_back(char byte) noexcept { out_.text(std::string_view{&byte, 1}); }

private:
  int_type overflow(int_type byte) override {
    if (byte != traits_type::eof())
      push_back(traits_type::to_char_type(byte));
    return traits_type::not_eof(byte);
  }

  std::streamsize xsputn(const char* bytes, std::streamsize size) override {
    out_.text(std::string_view{bytes, static_cast<std::size_t>(size)});
    return size;
  }

  trace_writer& out_;
};

/// A template, so that fmt's formatting engine is compiled only in files that need it. fmt 9 has the engine
/// in its header, and it takes longer to compile than everything else here together.
template <class Adapter = writer_adapter>
void write_formatted(trace_writer& out, std::string_view format, fmt::format_args arguments) {
  Adapter adapter{out};
  fmt::vformat_to(std::back_inserter(adapter), fmt::string_view{format.data(), format.size()}, arguments);
}

template <class Value>
void write_with_fmt(trace_writer& out, const Value& value) {
  write_formatted(out, "{}", fmt::make_format_args(value));
}

/// Writes integers and addresses, the commonest arguments, without `write_formatted`.
PHASETRACE_DETAIL_OUT_OF_LINE inline void write_digits(trace_writer& out, const char* prefix,
                                                       std::uint64_t number, unsigned base) noexcept {
  char digits[20];
  std::size_t start = sizeof digits;
  do {
    digits[--start] = "0123456789abcdef"[number % base];
    number /= base;
  } while (number != 0);
  out.text(prefix).text(std::string_view{digits + start, sizeof digits - start});
}

template <class Number>
void write_number(trace_writer& out, Number number) {
  if constexpr (!std::is_integral_v<Number> || sizeof(Number) > sizeof(std::uint64_t)) {
    write_with_fmt(out, number);
  } else if constexpr (std::is_signed_v<Number>) {
    const std::uint64_t bits = static_cast<std::make_unsigned_t<Number>>(number);
    const std::uint64_t magnitude = static_cast<std::make_unsigned_t<Number>>(number < 0 ? 0 - bits : bits);
    write_digits(out, number < 0 ? "-" : "", magnitude, 10);
  } else {
    write_digits(out, "", number, 10);
  }
}

#ifdef __cpp_lib_to_chars
/// Gives the same text as fmt's `{}`, using code that is already compiled into the standard library.
inline void write_number(trace_writer& out, double number) noexcept {
  const double magnitude = number < 0 ? -number : number;
  const bool has_exponent = magnitude >= 1e16 || (magnitude > 0 && magnitude < 1e-4);
  char text[32];
  const char* end = std::to_chars(text, text + sizeof text, number,
                                  has_exponent ? std::chars_format::scientific : std::chars_format::fixed)
                        .ptr;
  out.text(std::string_view{text, static_cast<std::size_t>(end - text)});
}
#endif

template <class Value>
void write_with_stream(trace_writer& out, const Value& value) {
  writer_adapter adapter{out};
  std::ostream stream{&adapter};
  streaming::insert(stream, value);
}

template <class Value>
void write_type_name(trace_writer& out) noexcept {
  constexpr std::string_view name = type_name<Value>();
  out.text("<").text(name).text(">");
}

/// Reads no further than can be shown, because a pointer such as a lexer's cursor may have a whole file after
/// it.
inline void write_c_string(trace_writer& out, const char* text, std::size_t capacity) noexcept {
  const std::size_t most = out.most_bytes() < capacity ? out.most_bytes() : capacity;
  std::size_t size = 0;
  while (size < most && text[size] != '\0')
    ++size;
  out.quoted(std::string_view{text, size});
}

// NOLINTBEGIN(bugprone-branch-clone): it takes the branches that `if constexpr` discards for equal ones.

/// A pointer may dangle, or point to uninitialized memory. So a pointer to a class is dereferenced only if
/// the class's author or an integration has provided a formatter.
template <class Pointee>
void write_pointer(trace_writer& out, Pointee* pointer) {
  using plain = std::remove_const_t<Pointee>;
  constexpr bool is_class = std::is_class_v<Pointee> && !std::is_volatile_v<Pointee>;
  if (pointer == nullptr) {
    out.text("nullptr");
  } else if constexpr (std::is_same_v<plain, char>) {
    write_c_string(out, pointer, SIZE_MAX);
  } else if constexpr (is_class && (can<use_trace_formatter, plain> || can<use_foreign_formatter, plain>)) {
    out.value(*pointer);
  } else if constexpr (is_class && can<use_stream, Pointee*>) {
    write_with_stream(out, pointer);
  } else {
    write_digits(out, "0x", reinterpret_cast<std::uintptr_t>(pointer), 16);
  }
}

template <class Range>
void write_range(trace_writer& out, const Range& range) {
  constexpr bool has_keys = can<use_as_set, Range>;
  out.text(has_keys ? "{" : "[");
  const char* separator = "";
  const auto end = std::end(range);
  for (auto at = std::begin(range); !out.is_full() && at != end; ++at) {
    out.text(std::exchange(separator, ", "));
    if constexpr (can<use_as_map, Range>)
      out.value((*at).first).text(": ").value((*at).second);
    else
      out.value(*at);
  }
  out.text(has_keys ? "}" : "]");
}

template <class Range>
bool is_longer_than(const Range& range, std::size_t count) {
  const auto end = std::end(range);
  for (auto at = std::begin(range); at != end; ++at)
    if (count-- == 0)
      return true;
  return false;
}

template <class Tuple, std::size_t... Positions>
void write_tuple(trace_writer& out, [[maybe_unused]] const Tuple& tuple,
                 std::index_sequence<Positions...> /*positions*/) {
  out.text("(");
  (out.text(Positions == 0 ? "" : ", ").value(std::get<Positions>(tuple)), ...);
  out.text(")");
}

/// Everything but classes, unions and enums.
template <class Value>
void write_built_in(trace_writer& out, const Value& value) {
  if constexpr (std::is_pointer_v<Value>)
    write_pointer(out, value);
  else if constexpr (std::is_function_v<Value>)
    write_pointer(out, &value);
  else if constexpr (std::is_null_pointer_v<Value>)
    out.text("nullptr");
  else if constexpr (std::is_same_v<Value, char>)
    out.quoted(std::string_view{&value, 1}, '\'');
  else if constexpr (std::is_same_v<Value, bool>)
    out.text(value ? "true" : "false");
  else if constexpr (std::is_arithmetic_v<Value>)
    write_number(out, +value); // Unary plus promotes a byte or a wide character to a number.
  else if constexpr (std::extent_v<Value> != 0 && std::is_same_v<std::remove_extent_t<Value>, char>)
    write_c_string(out, value, std::extent_v<Value>);
  else if constexpr (std::extent_v<Value> != 0)
    write_range(out, value);
  else if constexpr (std::is_array_v<Value>)
    write_pointer(out, &value[0]);
  else if constexpr (std::is_member_pointer_v<Value>)
    write_type_name<Value>(out);
  else if constexpr (fmt_formats<Value>())
    write_with_fmt(out, value);
  else
    write_type_name<Value>(out);
}

/// Uses a formatter or stream operator that the type's author provided. Otherwise shows a range's elements,
/// an enum's number, or just the type's name.
template <class Value>
void write_user_defined(trace_writer& out, const Value& value) {
  if constexpr (fmt_formats<Value>() && !(is_single_pass<Value> && fmt_formats<any_range<Value>>())) {
    if constexpr (is_range<Value> && fmt_formats<any_range<Value>>())
      if (is_longer_than(value, out.most_bytes()))
        return write_range(out, value);
    write_with_fmt(out, value);
  } else if constexpr (can<use_foreign_formatter, Value>) {
    foreign_formatter<Value>::format(out, value);
  } else if constexpr (can<use_stream, Value>) {
    write_with_stream(out, value);
  } else if constexpr (is_range<Value>) {
    write_range(out, value);
  } else if constexpr (std::is_enum_v<Value>) {
    constexpr std::string_view name = type_name<Value>();
    out.text(name).text("(").value(+static_cast<std::underlying_type_t<Value>>(value)).text(")");
  } else {
    write_type_name<Value>(out);
  }
}

/// The standard library's containers and wrappers are formatted here, even if fmt could format them. That way
/// their elements can be of any type, and only the elements that are shown are visited.
template <class Value>
void write_class_or_enum(trace_writer& out, const Value& value) {
  if constexpr (is_string_class<Value>) {
    out.quoted(value);
  } else if constexpr (can<use_as_wide_path, Value>) {
    const auto text = value.generic_u8string();
    out.quoted(
        std::string_view{static_cast<const char*>(static_cast<const void*>(text.data())), text.size()});
  } else if constexpr (is_instance<std::optional, Value>) {
    value ? out.value(*value) : out.text("nullopt");
  } else if constexpr (std::is_same_v<Value, std::nullopt_t>) {
    out.text("nullopt");
  } else if constexpr (is_instance<std::variant, Value>) {
    if (value.valueless_by_exception())
      out.text("valueless");
    else
      std::visit([&out](const auto& held) { out.value(held); }, value);
  } else if constexpr (is_instance<std::reference_wrapper, Value>) {
    out.value(value.get());
  } else if constexpr (is_smart_pointer<Value>) {
    // An owned array of characters need not end with a zero.
    if constexpr (std::is_convertible_v<decltype(value.get()), const char*>)
      out.value(static_cast<const void*>(value.get()));
    else
      out.value(value.get());
  } else if constexpr (is_instance<std::tuple, Value> || is_instance<std::pair, Value>) {
    write_tuple(out, value, std::make_index_sequence<std::tuple_size_v<Value>>{});
  } else if constexpr (is_standard<Value> && is_range<Value>) {
    write_range(out, value);
  } else {
    write_user_defined(out, value);
  }
}

template <class Value>
void write_value(trace_writer& out, [[maybe_unused]] const Value& value) {
  if constexpr (can<use_trace_formatter, Value>)
    trace_formatter<Value>::format(out, value);
  else if constexpr (std::is_volatile_v<Value>) // Reading it may have a side effect.
    write_type_name<Value>(out);
  else if constexpr (!std::is_class_v<Value> && !std::is_union_v<Value> && !std::is_enum_v<Value>)
    write_built_in(out, value);
  else if constexpr (can<take_size, Value>)
    write_class_or_enum(out, value);
  else
    write_type_name<Value>(out);
}

// NOLINTEND(bugprone-branch-clone)

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
