// Built once in each mode, under the name PART. Every part instantiates the same templates with the same
// types.
#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>

namespace pt = phasetrace;

void PART(const char* name, const char* (*build_subject)(), void (*listener)(const pt::event&),
          void (*inside)()) { // NOLINT(readability-identifier-naming)
  const pt::subscription listening = pt::on_event(listener);
  const pt::phase guard{name, build_subject};
  PHASETRACE_PHASE("macro");
  pt::record_event(name);
  inside();
}
