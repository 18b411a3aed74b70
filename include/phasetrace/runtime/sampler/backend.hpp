// The plain C form in which the profiler calls a back end, and in which a back end reports a failure.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/abi/services.h>
#include <phasetrace/support/fixed_text.hpp>

#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

using raw_settings = phasetrace_abi_profiler_settings;
using raw_setup = phasetrace_abi_profiler_setup;
using raw_capture = phasetrace_abi_capture;
using raw_backend = phasetrace_abi_backend;
using raw_problem = phasetrace_abi_problem;

struct problem : raw_problem {
  problem() noexcept {
    size = sizeof(raw_problem);
    is_reported = 0;
    length = 0;
  }

  std::string_view view() const noexcept { return {text, length}; }
};

/// Stores the reason in `why`. Always returns false, so that a caller can write `return fail(...)`.
PHASETRACE_DETAIL_COLD inline bool fail(raw_problem& why, text_parts parts) noexcept {
  append_parts(why.text, why.length = 0, sizeof why.text - 1, parts);
  return false;
}

/// Wraps an object in a `raw_backend`. `Backend` has member functions of the same names, which take
/// references instead of pointers and return bool instead of int.
template <class Backend>
raw_backend to_raw_backend(Backend* backend, void (*destroy)(void*) noexcept) noexcept {
  return {sizeof(raw_backend),
          backend,
          [](void* self, const raw_setup* setup, raw_problem* why) noexcept {
            return static_cast<Backend*>(self)->available(*setup, *why) ? 1 : 0;
          },
          [](void* self, const raw_capture* begun, raw_problem* why) noexcept {
            return static_cast<Backend*>(self)->start(*begun, *why) ? 1 : 0;
          },
          [](void* self, const raw_capture* ended, raw_problem* why) noexcept {
            return static_cast<Backend*>(self)->stop(*ended, *why) ? 1 : 0;
          },
          [](void* self) noexcept { return to_raw(static_cast<Backend*>(self)->result()); },
          destroy};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
