// plugins OUTER INNER: calls into one plugin, from there into the other, unloads both, and goes on.
#include <phasetrace/phase.hpp>

#include <cstdio>
#include <dlfcn.h>

namespace {

char** paths = nullptr;

void call_and_unload(const char* path, void (*inside)()) {
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  reinterpret_cast<void (*)(void (*)())>(dlsym(plugin, "plugin_main"))(inside);
  dlclose(plugin);
  std::printf("%s ", dlopen(path, RTLD_NOW | RTLD_NOLOAD) != nullptr ? "pinned" : "unloaded");
}

} // namespace

int main(int /*argc*/, char** argv) {
  paths = argv;
  PHASETRACE_PHASE("host");
  call_and_unload(paths[1], [] { call_and_unload(paths[2], [] { PHASETRACE_PHASE("callback"); }); });
  PHASETRACE_PHASE("after");
}
