// Sending messages. The bodies of `record_*` depend on how a file is built; these do not.
#pragma once

#include <phasetrace/abi/link.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Call only after `listening` has returned true.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT inline void publish(listener_kind kind,
                                                                       raw_message& message) noexcept {
  dispatcher_if_any()->publish(to_raw(kind), &message);
}

/// A scalar, a duration or a time span.
PHASETRACE_DETAIL_PER_MODULE inline void publish_reading(listener_kind kind, std::string_view name,
                                                         number value, attribute_list attributes = {},
                                                         std::int64_t start_ns = 0) noexcept {
  if (!listening(bit_of(kind)))
    return;
  raw_reading message{head_of<raw_reading>(name, attributes), to_raw_value(value), start_ns};
  publish(kind, message.head);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
