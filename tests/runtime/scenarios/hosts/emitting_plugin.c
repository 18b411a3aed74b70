// emitting_plugin.cpp in C.
#include <phasetrace/phasetrace.h>

#ifdef _WIN32
#define PLUGIN_FUNCTION __declspec(dllexport)
#else
#define PLUGIN_FUNCTION __attribute__((visibility("default")))
#endif

PLUGIN_FUNCTION void plugin_main(void (*inside)(void)) {
  const phasetrace_token open = phasetrace_begin("emitting plugin", NULL, -1);
  phasetrace_event("from plugin", NULL, 0);
  inside();
  phasetrace_end(open);
}
