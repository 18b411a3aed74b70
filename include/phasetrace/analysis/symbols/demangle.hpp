// A symbol's readable name, as a string.
#pragma once

#include <phasetrace/support/demangle.hpp>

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

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
