// The message that a listener receives for a traced call.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/listeners/callbacks/messages.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

enum class call_step : std::uint8_t {
  enter,  ///< The call begins.
  note,   ///< A `trace_event`. It has no name.
  leave,  ///< The call returns.
  unwind, ///< An exception ends the call.
};

/// One step of a traced call. Its name is the function's.
struct call_event : event {
  call_step step = call_step::enter;
  /// The number of enclosing calls on this thread that were delivered to listeners.
  std::uint32_t depth = 0;
  /// The categories as written at the call site, separated by commas.
  std::string_view categories;
  /// How long the call took, for `leave` and `unwind`.
  std::int64_t elapsed_ns = 0;

  /// Depending on `step`: the arguments (`a=1, b=2`), the note, the result or the exception. The text is one
  /// line, and is empty if there is nothing to show. Values are formatted only once, when a listener first
  /// calls this function.
  std::string_view text() const noexcept {
    return source != nullptr ? detail::from_raw(source->render(source->source)) : std::string_view{};
  }

  const detail::raw_call* source = nullptr;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
