// What the sampler finds out about a module, and passes to the listeners for samples.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace experimental {

/// An executable or shared library, as it is loaded.
struct loaded_module {
  /// As the loader has it, so it may be relative.
  const char* path = "";
  /// The bytes of the GNU build id. Empty if it has none.
  std::string_view build_id;
  /// What was added to the addresses in its file.
  std::uintptr_t bias = 0;
  /// Differs from that of any module that was loaded here before.
  std::uint64_t key = 0;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::experimental
