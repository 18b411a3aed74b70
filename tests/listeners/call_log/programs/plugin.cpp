// A plugin with hidden symbols that traces, and never subscribes.
#include "../../../support/plugin.hpp"

#include <phasetrace/trace.hpp>

PLUGIN_FUNCTION void configure() { phasetrace::set_trace_value_limit(2); }
PLUGIN_FUNCTION void in_plugin(int n) { PHASETRACE_TRACE(n); }
