// The module behind the back end cupti.
#include <phasetrace/integrations/cupti.hpp>
#include <phasetrace/runtime/sampler/launcher_backend.hpp>

namespace {

using phasetrace::detail::cupti_client;

const char* open_cupti() noexcept {
  static char reason[512]; // It has no destructor: the profiler may be enabled during exit.
  const phasetrace::status opened = cupti_client::shared().open();
  reason[opened.error().copy(reason, sizeof reason - 1)] = '\0';
  return opened ? nullptr : reason;
}

} // namespace

extern "C" __attribute__((visibility("default")))
const phasetrace::detail::backend_module phasetrace_backend_module_v1{
    open_cupti, []() noexcept { cupti_client::shared().close(); },
    [](const char* /*label*/, std::uint32_t /*depth*/) noexcept { cupti_client::shared().start(); },
    []() noexcept { cupti_client::shared().stop(); }};

extern "C" __attribute__((visibility("default"))) const char* phasetrace_backend_failure_v1() noexcept {
  return cupti_client::shared().fatal_error();
}
