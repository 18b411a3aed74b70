// A plugin that only emits.
#include "support/plugin.hpp"

#include <phasetrace/events.hpp>
#include <phasetrace/phase.hpp>

PLUGIN_FUNCTION void plugin_main(void (*inside)()) {
  PHASETRACE_PHASE("emitting plugin");
  phasetrace::record_event("from plugin");
  inside();
}
