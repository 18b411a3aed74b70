// What can be done with a trace that is not valid JSON.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace phasetrace::cli {

struct mended_end {
  /// The bytes to keep, and what to put after them.
  std::size_t size = 0;
  std::string_view closing;
  bool loses_events = false;
};

/// How to close text that stops early, after the last whole event. Nothing if that is not what is wrong.
std::optional<mended_end> mend_end(std::string_view text);

/// The first of the usual mistakes in `text`, with its line and column. Empty if it has none of them.
std::string describe_mistake(std::string_view text);

} // namespace phasetrace::cli
