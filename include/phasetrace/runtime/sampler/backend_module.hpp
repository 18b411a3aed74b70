// The part of a back end that needs a vendor's headers, as a module that a program loads on request.
//
// It shares the program's bus. Only C types cross, so the two may be built with different C++ libraries.
#pragma once

#include <phasetrace/platform/linux/library.hpp>

#include <cstdint>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A module exports one, called `phasetrace_backend_module_v1`. Threads are as for `profiler_backend`.
struct backend_module {
  /// Returns null, or why it cannot be used; that text is valid until the next call.
  const char* (*open)() noexcept;
  /// Once for each `open` that succeeded.
  void (*close)() noexcept;
  /// `label` is what the tool knows the collection by, or is empty. `depth` is that of the capture.
  void (*start)(const char* label, std::uint32_t depth) noexcept;
  void (*stop)() noexcept;
};

inline result<const backend_module*> open_backend_module(const std::string& path) {
  const result<void*> found = os::symbol_in(path, "phasetrace_backend_module_v1", os::if_not_loaded::load);
  if (!found)
    return failure{found.error()};
  const auto* module = static_cast<const backend_module*>(*found);
  if (const char* reason = module->open())
    return failure{reason};
  return module;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
