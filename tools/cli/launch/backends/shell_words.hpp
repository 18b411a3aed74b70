// Splitting text into words as a POSIX shell does, with no shell.
#pragma once

#include <phasetrace/support/result.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace phasetrace::cli {

/// Quotes and backslashes work, and so does `~` at the start of a word. Nothing else is special: there are no
/// variables, patterns, comments or operators. It fails if a quote or a backslash is left open.
result<std::vector<std::string>> split_shell_words(std::string_view text);

} // namespace phasetrace::cli
