// Built with -fno-exceptions -fno-rtti.
#include <phasetrace/listeners/call_log/autostart.hpp>
#include <phasetrace/log.hpp>
#include <phasetrace/trace.hpp>

#include <vector>

namespace pt = phasetrace;

static std::size_t size_of(const std::vector<int>& list) {
  PHASETRACE_TRACE(list);
  pt::trace_event("{{kept}} {:{}}", list.size(), 1);
  PHASETRACE_RETURN(list.size());
}

int run_bare() {
  pt::log_options options;
  options.include_phases = false;
  const pt::subscription calls = pt::log_calls(), events = pt::log_events(options);
  const auto twice = pt::traced(
      "twice", [](const std::vector<int>& list) { return 2 * size_of(list); }, "x");
  const std::size_t result = twice(std::vector<int>{1, 2});
  for (const char* bad_format : {"{} {}", "{1}", "{", "}", "{:s}", "{:.2}"})
    pt::trace_event(bad_format, 1);
  pt::record_event("done");
  return result == 4 ? 0 : 1;
}
