// A plugin that listens for good, and prints each phase's depth.
#include "support/plugin.hpp"

#include <phasetrace/open_phases.hpp>
#include <phasetrace/phase.hpp>

#include <cstdio>

PLUGIN_FUNCTION void plugin_main(void (*inside)()) {
  phasetrace::on_phase_begin([](const phasetrace::event&) {
    std::printf("%zu ", phasetrace::current_depth());
  }).detach();
  PHASETRACE_PHASE("listening plugin");
  inside();
}
