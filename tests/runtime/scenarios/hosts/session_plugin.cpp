// A plugin that has a session, and pauses every session before it calls its host.
#include "support/plugin.hpp"

#include <phasetrace/session.hpp>

#include <cstdio>

PLUGIN_FUNCTION void plugin_main(void (*inside)()) {
  const phasetrace::session own;
  phasetrace::deactivate_sessions();
  inside();
  std::printf("plugin:%d phases:%zu", static_cast<int>(own.is_active()), own.snapshot().phases.size());
}
