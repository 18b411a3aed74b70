// Publishing the library's own messages. The bodies of `record_*` depend on how a file is built; these do
// not.
#pragma once

#include <phasetrace/abi/link.hpp>

#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline void publish_if_heard(listener_kind kind, event& message) noexcept {
  if (listening(bit_of(kind)))
    dispatcher_if_any()->publish(kind, message);
}

inline void publish_scalar(std::string_view name, number value) noexcept {
  scalar_event message;
  message.name = name;
  message.value = value;
  publish_if_heard(listener_kind::scalar, message);
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
