// What only the analysis needs of the system: other programs, the terminal and regular expressions.
#pragma once

#include <phasetrace/platform/files.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

bool is_program(path_view path) noexcept;

struct program_end {
  /// Why it could not be started, or 0.
  int error;
  bool was_stopped, succeeded;
};

/// Runs a program directly, without a shell, and waits for it to end, or kills it after `patience_ns`.
/// `words` is its null-terminated argv, starting with its path. `streams` become its standard input, output
/// and error.
program_end run_program(char* const* words, const file (&streams)[3], std::int64_t patience_ns) noexcept;

struct terminal_size {
  std::size_t columns, rows;
};
/// Zeros if the descriptor is not a terminal.
terminal_size size_of_terminal(int descriptor) noexcept;

/// Uses the C library's `regcomp` where that exists, because std::regex throws and is slow to compile.
struct regular_expression;
/// POSIX extended syntax. On failure it is null, and `reason` says why.
regular_expression* compile_expression(const char* text, fixed_text<127>& reason) noexcept;
bool is_found_in(const regular_expression& expression, const char* text);
void free_expression(regular_expression* expression) noexcept;

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os

#ifdef PHASETRACE_DETAIL_WINDOWS
#include <phasetrace/platform/windows/programs.hpp>
#else
#include <phasetrace/platform/posix/programs.hpp>
#endif
