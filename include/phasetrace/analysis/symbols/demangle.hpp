// A symbol's readable name, as a string.
#pragma once

#include <phasetrace/support/demangle.hpp>

#include <algorithm>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns `symbol` unchanged if it is not a mangled C++ name, or if the demangled name could be too large.
inline std::string demangled(std::string_view symbol) {
  std::string text{symbol};
  const std::unique_ptr<char, void (*)(void*)> plain{demangle(text), os::deallocate};
  return plain != nullptr ? plain.get() : text;
}

/// The demangler in use, which must return a symbol unchanged if it does not recognise it. The `phasetrace`
/// command installs a demangler that recognises more kinds of symbols.
inline std::string (*symbol_demangler)(std::string_view) = demangled;

/// Strips the suffixes that an optimiser adds to split or cloned functions: `f.isra.0.cold` becomes `f`.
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

/// For a mangled symbol, returns the demangled name of its `whole_function`. Returns other text unchanged.
inline std::string readable_name(std::string_view text) {
  const std::string_view symbol = whole_function(text);
  std::string name = may_be_symbol(symbol) ? symbol_demangler(symbol) : std::string{symbol};
  return name != symbol ? name : std::string{text};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
