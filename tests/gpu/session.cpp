// The part of kernels.cu that needs a session.
#include <phasetrace/session.hpp>

/// The session ends while the profiler is still on.
void run_in_session(const char* folder, void (*work)()) {
  phasetrace::session_options options;
  options.directory = folder;
  const phasetrace::session own{options};
  work();
}
