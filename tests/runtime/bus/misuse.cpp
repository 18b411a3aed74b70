// Each macro turns on one mistake that must be a compile error.
#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>

void misuse([[maybe_unused]] int* pointer, [[maybe_unused]] const char* name) {
#if defined(POINTER)
  phasetrace::record_event("event", {{"node", pointer}});
#elif defined(RUN_TIME_NAME)
  PHASETRACE_PHASE(name);
#elif defined(WRONG_CALLBACK)
  phasetrace::on_event([](const phasetrace::scalar_event&) {}).detach();
#endif
}
