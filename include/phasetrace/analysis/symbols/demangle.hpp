// A symbol's readable name, as a string.
#pragma once

#include <phasetrace/support/demangle.hpp>

#include <algorithm>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Anything but a symbol of reasonable size comes back as it is.
inline std::string demangled(std::string_view symbol) {
  std::string text{symbol};
  const std::unique_ptr<char, void (*)(void*)> plain{demangle(text), os::deallocate};
  return plain != nullptr ? plain.get() : text;
}

/// Returns a symbol that it does not know as it is. The command puts in one that knows more.
inline std::string (*symbol_demangler)(std::string_view) = demangled;

/// An optimiser splits and clones a function, into symbols such as `f.isra.0.cold`. This is then `f`.
inline std::string_view whole_function(std::string_view symbol) noexcept {
  constexpr std::string_view pieces[] = {"cold",       "warm",     "part",  "isra",   "constprop",
                                         "localalias", "lto_priv", "llvm",  "__uniq", "specialized",
                                         "argprom",    "argelim",  "__part"};
  for (;;) {
    std::string_view rest = symbol;
    if (const std::size_t dot = rest.find_last_not_of("0123456789");
        dot < rest.size() - 1 && rest[dot] == '.')
      rest = rest.substr(0, dot);
    const std::size_t dot = rest.rfind('.');
    if (dot == 0 || dot == std::string_view::npos ||
        std::find(std::begin(pieces), std::end(pieces), rest.substr(dot + 1)) == std::end(pieces))
      return symbol;
    symbol = rest.substr(0, dot);
  }
}

inline bool may_be_symbol(std::string_view text) noexcept {
  return text.size() > 2 && (text[0] == '_' || text[0] == '?' || text[0] == '\1');
}

/// For a mangled symbol, the name of its whole function. Other text comes back as it is.
inline std::string readable_name(std::string_view text) {
  const std::string_view symbol = whole_function(text);
  std::string name = may_be_symbol(symbol) ? symbol_demangler(symbol) : std::string{symbol};
  return name != symbol ? name : std::string{text};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
