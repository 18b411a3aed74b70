// What the bus and its listeners need to read raw messages.
#pragma once

#include <phasetrace/abi/convert.hpp>
#include <phasetrace/abi/samples.h>

#include <cstddef>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

using raw_phase = phasetrace_abi_phase;
using raw_call = phasetrace_abi_call;
using raw_listener = phasetrace_abi_listener;
using raw_sample = phasetrace_abi_sample;
using raw_metric = phasetrace_abi_metric;
using raw_move = phasetrace_abi_move;

/// The kinds that only recorders take. A span is sent twice as a `raw_phase`. The first message has its name,
/// subject and start. The second has only its id, its end, and in `depth` the index of the thread that began
/// it.
inline constexpr listener_kind metric_kind{21}, move_kind{22}, span_kind{23};

enum class move_reason : std::uint8_t { pause, resume, refile };

/// With no name, size or time.
inline raw_phase blank_phase() noexcept {
  raw_phase blank{};
  blank.head.size = sizeof blank;
  blank.subject_size = -1;
  return blank;
}

inline attribute_value from_raw(const raw_value& raw) noexcept {
  switch (static_cast<value_type>(raw.type)) {
  case value_type::text: return from_raw(raw.as.text);
  case value_type::real: return raw.as.real;
  case value_type::boolean: return raw.as.integer != 0;
  case value_type::integer: break;
  }
  return raw.as.integer;
}

inline attribute from_raw(const raw_attribute& raw) noexcept {
  return {from_raw(raw.key), from_raw(raw.value), static_cast<attribute_role>(raw.role)};
}

PHASETRACE_DETAIL_PER_MODULE inline void read_raw_attribute(const void* items, std::size_t index,
                                                            raw_attribute* into) noexcept {
  *into = static_cast<const raw_attribute*>(items)[index];
}

inline raw_attribute attribute_at(const raw_attributes& list, std::size_t index) noexcept {
  raw_attribute found;
  list.read(list.items, index, &found);
  return found;
}

/// The message that starts with `head`.
template <class Message>
PHASETRACE_DETAIL_HOT inline const Message& whole(const raw_message& head) noexcept {
  return *static_cast<const Message*>(static_cast<const void*>(&head));
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
