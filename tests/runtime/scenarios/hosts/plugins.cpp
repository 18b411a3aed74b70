// plugins OUTER INNER: calls into one plugin, from there into the other, unloads both, and goes on.
#include "support/plugin.hpp"

#include <phasetrace/phase.hpp>

#include <cstdio>

namespace {

char** paths = nullptr;

void call_and_unload(const char* path, void (*inside)()) {
  const test::plugin loaded{path};
  loaded.call("plugin_main", inside);
  std::printf("%s ", loaded.unload() ? "unloaded" : "pinned");
}

} // namespace

int main(int /*argc*/, char** argv) {
  paths = argv;
  PHASETRACE_PHASE("host");
  call_and_unload(paths[1], [] { call_and_unload(paths[2], [] { PHASETRACE_PHASE("callback"); }); });
  PHASETRACE_PHASE("after");
}
