// programs.hpp on Windows. It never runs a program: the analysis runs only symbolizers, which are for samples
// from Linux.
#pragma once

#include <phasetrace/platform/programs.hpp>

#include <cerrno>
#include <regex>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

inline bool is_program(path_view /*path*/) noexcept { return false; }

inline program_end run_program(char* const* /*words*/, const file (&/*streams*/)[3],
                               std::int64_t /*patience_ns*/) noexcept {
  return {ENOSYS, false, false};
}

inline terminal_size size_of_terminal(int descriptor) noexcept {
  const undisturbed host;
  win::screen_information screen{};
  if (win::GetConsoleScreenBufferInfo(handle_of(descriptor), screen) == 0)
    return {0, 0};
  return {static_cast<std::size_t>(screen.right - screen.left) + 1,
          static_cast<std::size_t>(screen.bottom - screen.top) + 1};
}

/// The C library on Windows has no `regcomp`.
struct regular_expression {
  std::regex compiled;
};

inline regular_expression* compile_expression([[maybe_unused]] const char* text,
                                              fixed_text<127>& reason) noexcept {
#ifdef __cpp_exceptions
  auto syntax = std::regex::extended | std::regex::nosubs;
#ifdef __GLIBCXX__ // Its default matcher recurses for each character, and stacks are small.
  syntax |= std::regex_constants::__polynomial;
#endif
  try {
    return new regular_expression{std::regex{text, syntax}};
  } catch (const std::exception& error) {
    reason.assign({error.what()});
  }
#else
  reason.assign({"on Windows, patterns need a build with exceptions"});
#endif
  return nullptr;
}

inline bool is_found_in(const regular_expression& expression, const char* text) {
  return std::regex_search(text, expression.compiled);
}

inline void free_expression(regular_expression* expression) noexcept { delete expression; }

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
