// Built with PHASETRACE_DISABLE and optimisation. Every text here holds "marker", for the test to look for.
#include <phasetrace/autostart.hpp>
#include <phasetrace/trace.hpp>

namespace pt = phasetrace;

static int add(int a, int marker_b) {
  PHASETRACE_TRACE_IN("marker", a, marker_b);
  pt::trace_event("marker {}", a);
  PHASETRACE_RETURN(a + marker_b);
}

int sum_without_tracing(int a, int b) {
  PHASETRACE_TRACE();
  pt::set_trace_categories("marker");
  pt::set_trace_depth_limit(1);
  return pt::traced(pt::categories{"marker"}, "marker", add, "marker")(a, b);
}
