// A plugin with hidden symbols that traces, and never subscribes.
#include <phasetrace/trace.hpp>

extern "C" __attribute__((visibility("default"))) void configure() { phasetrace::set_trace_value_limit(2); }
extern "C" __attribute__((visibility("default"))) void in_plugin(int n) { PHASETRACE_TRACE(n); }
