// A DLL that its program is linked with, and that has the only autostart. It marks nothing for export, so
// MinGW exports all of it unless the library has marked something.
#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>

#include <atomic>
#include <thread>

namespace {

const struct records_when_destroyed {
  ~records_when_destroyed() { PHASETRACE_PHASE("DLL's static destructor"); }
} destroyed;

} // namespace

void work_in_dll() { PHASETRACE_PHASE("in DLL"); }

/// At exit Windows ends the thread inside the listener, and only then destroys the subscription.
void leave_thread_in_listener() {
  static std::atomic<bool> is_inside{false};
  static const phasetrace::subscription stuck = phasetrace::on_event([](const phasetrace::event&) {
    for (is_inside = true;;)
      std::this_thread::yield();
  });
  std::thread{[] { phasetrace::record_event("never returns"); }}.detach();
  while (!is_inside)
    std::this_thread::yield();
}
