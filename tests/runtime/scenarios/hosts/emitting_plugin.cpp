// A plugin that only emits.
#include <phasetrace/events.hpp>
#include <phasetrace/phase.hpp>

extern "C" __attribute__((visibility("default"))) void plugin_main(void (*inside)()) {
  PHASETRACE_PHASE("emitting plugin");
  phasetrace::record_event("from plugin");
  inside();
}
