// The tour's plugin. It records, and leaves a listener behind, so it must outlive `dlclose`.
#include "../support/plugin.hpp"

#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>

PLUGIN_FUNCTION void start_plugin([[maybe_unused]] void* bus, int* heard) {
#ifdef PHASETRACE_PORTABLE
  phasetrace::attach(bus);
#endif
  PHASETRACE_PHASE("plugin");
  phasetrace::on_event([heard](const phasetrace::event&) { ++*heard; }, "after/").detach();
}
