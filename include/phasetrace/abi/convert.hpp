// The plain C forms of the library's values, which are called raw, and what a sender needs to make them.
#pragma once

#include <phasetrace/abi/bus.h>
#include <phasetrace/format/kinds.hpp>
#include <phasetrace/support/attribute.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

using raw_text = phasetrace_abi_text;
using raw_value = phasetrace_abi_value;
using raw_attribute = phasetrace_abi_attribute;
using raw_attributes = phasetrace_abi_attributes;
using raw_thread = phasetrace_abi_thread;
using raw_message = phasetrace_abi_message;
using raw_reading = phasetrace_abi_reading;
using raw_subject = phasetrace_abi_subject;

PHASETRACE_DETAIL_HOT constexpr raw_text to_raw(std::string_view text) noexcept {
  return {text.data(), text.size()};
}
PHASETRACE_DETAIL_HOT constexpr std::string_view from_raw(raw_text text) noexcept {
  return {text.data, text.size};
}

constexpr std::uint32_t to_raw(listener_kind kind) noexcept { return static_cast<std::uint32_t>(kind); }
constexpr std::uint32_t to_raw(drop_reason reason) noexcept { return static_cast<std::uint32_t>(reason); }

inline raw_value to_raw_value(const attribute_value& value) noexcept {
  raw_value raw{};
  raw.type = static_cast<std::uint8_t>(value.type());
  if (value.type() == value_type::text)
    raw.as.text = to_raw(value.as_text());
  else if (value.type() == value_type::real)
    raw.as.real = value.as_double();
  else
    raw.as.integer = value.as_integer();
  return raw;
}

inline raw_attribute to_raw(const attribute& given) noexcept {
  return {to_raw(given.key), to_raw_value(given.value), static_cast<std::uint8_t>(given.role), 0, 0};
}

/// Reads an array of this module's `attribute`.
PHASETRACE_DETAIL_PER_MODULE inline void read_own_attribute(const void* items, std::size_t index,
                                                            raw_attribute* into) noexcept {
  *into = to_raw(static_cast<const attribute*>(items)[index]);
}

/// Builds the `head` member of a message of type `Message`.
template <class Message>
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT inline raw_message
head_of(std::string_view name, attribute_list attributes = {}) noexcept {
  return {
      sizeof(Message), to_raw(name), {attributes.size(), attributes.begin(), read_own_attribute}, nullptr};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
