// The command's two streams: answers go to stdout, and everything else to stderr.
#pragma once

#include <string_view>

namespace phasetrace::cli {

/// Throws if stdout cannot take it.
void answer(std::string_view text);

/// Text for stderr that is printable already.
void show(std::string_view text);

/// One line on stderr. The message may hold users' text.
void tell(std::string_view kind, std::string_view message);

inline void warn(std::string_view message) { tell("warning: ", message); }

} // namespace phasetrace::cli
