// The typed values that travel with a message.
#pragma once

#include <phasetrace/support/text.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// An exact integer or a double. An unsigned value too large for 63 bits becomes a double.
class number {
public:
  constexpr number() noexcept = default;
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  constexpr number(Number value) noexcept : is_integer_{fits_integer(value)} {
    if (is_integer_)
      integer_ = static_cast<std::int64_t>(+value);
    else
      double_ = static_cast<double>(value);
  }

  constexpr bool is_integer() const noexcept { return is_integer_; }
  /// 0 for a double.
  constexpr std::int64_t as_integer() const noexcept { return integer_; }
  constexpr double as_double() const noexcept {
    return is_integer_ ? static_cast<double>(integer_) : double_;
  }
  constexpr operator double() const noexcept { return as_double(); }

  /// The sum stays an exact integer while both are integers and it fits.
  number& operator+=(const number& other) noexcept {
    std::int64_t sum = 0;
    const bool exact =
        is_integer_ && other.is_integer_ && !detail::os::add_overflows(integer_, other.integer_, sum);
    return *this = exact ? number{sum} : number{as_double() + other.as_double()};
  }

private:
  template <class Number>
  static constexpr bool fits_integer([[maybe_unused]] Number value) noexcept {
    if constexpr (std::is_floating_point_v<Number>)
      return false;
    else if constexpr (sizeof(Number) < sizeof(std::int64_t))
      return true;
    else
      return value <= Number{INT64_MAX} &&
             (std::is_unsigned_v<Number> || value >= static_cast<Number>(INT64_MIN));
  }

  std::int64_t integer_ = 0;
  double double_ = 0;
  bool is_integer_ = true;
};

enum class value_type : std::uint8_t { text, integer, real, boolean };

/// Text, an integer, a double or a bool. Text is borrowed.
class attribute_value {
public:
  constexpr attribute_value() noexcept = default;
  template <class Value>
  constexpr attribute_value(const Value& value) noexcept {
    if constexpr (detail::is_text<Value>) {
      text_ = text_view{value};
    } else if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, number>) {
      number_ = value;
      type_ = std::is_same_v<Value, bool> ? value_type::boolean
              : number_.is_integer()      ? value_type::integer
                                          : value_type::real;
    } else {
      static_assert(detail::never<Value>, "a phasetrace value is text, an integer, a double or a bool; "
                                          "convert pointers and enums yourself");
    }
  }

  constexpr value_type type() const noexcept { return type_; }
  /// `as_text` is empty unless the value is text, and the other accessors return 0 for text. `as_integer` is
  /// 0 for a double.
  constexpr std::string_view as_text() const noexcept { return text_; }
  constexpr number as_number() const noexcept { return number_; }
  constexpr std::int64_t as_integer() const noexcept { return number_.as_integer(); }
  constexpr double as_double() const noexcept { return number_.as_double(); }
  constexpr bool as_bool() const noexcept { return type_ == value_type::boolean && as_integer() != 0; }

private:
  std::string_view text_;
  number number_;
  value_type type_ = value_type::text;
};

/// How reports combine an attribute of a phase over its calls.
enum class attribute_role : std::uint8_t {
  property,      ///< The last value replaces earlier values.
  summed_metric, ///< Added up, and included in the enclosing phases.
  own_metric,    ///< Added up for this phase alone.
};

struct attribute {
  constexpr attribute() noexcept = default;
  constexpr attribute(text_view its_key, attribute_value its_value,
                      attribute_role its_role = attribute_role::property) noexcept
      : key{its_key}, value{its_value}, role{its_role} {}

  std::string_view key;
  attribute_value value;
  attribute_role role = attribute_role::property;
};

/// A borrowed sequence of attributes, in the order given.
class attribute_list {
public:
  constexpr attribute_list() noexcept = default;
  constexpr attribute_list(const attribute* first, std::size_t size) noexcept : first_{first}, size_{size} {}
  constexpr attribute_list(std::initializer_list<attribute> list) noexcept
      : attribute_list{list.begin(), list.size()} {}
  /// From a vector or array of attributes that was put together at run time.
  template <
      class Container,
      std::enable_if_t<std::is_same_v<decltype(detail::some<Container>().data()), const attribute*>, int> = 0>
  constexpr attribute_list(const Container& list) noexcept : attribute_list{list.data(), list.size()} {}

  constexpr const attribute* begin() const noexcept { return first_; }
  constexpr const attribute* end() const noexcept { return first_ + size_; }
  constexpr std::size_t size() const noexcept { return size_; }
  constexpr bool empty() const noexcept { return size_ == 0; }
  constexpr const attribute& operator[](std::size_t index) const noexcept { return first_[index]; }

  /// The first value with this key, or null.
  constexpr const attribute_value* find(text_view key) const noexcept {
    for (const attribute& each : *this)
      if (each.key == key)
        return &each.value;
    return nullptr;
  }

private:
  const attribute* first_ = nullptr;
  std::size_t size_ = 0;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
