// with_dll CASE [PLUGIN]: a program that only emits, and is linked with linked_dll.cpp.
#include "support/plugin.hpp"

#include <phasetrace/phase.hpp>

#include <string>

void work_in_dll();
void leave_thread_in_listener();

namespace {

/// As another process could: puts an address where the modules look for the bus.
void spoil_shared_page() {
  const std::string id = std::to_string(GetCurrentProcessId());
  const std::string name = "Local\\phasetrace-" + std::string(10 - id.size(), '0') + id;
  void* page = MapViewOfFile(OpenFileMappingA(FILE_MAP_WRITE, FALSE, name.c_str()), FILE_MAP_WRITE, 0, 0, 0);
  static_cast<void**>(page)[PHASETRACE_DETAIL_STATE_VERSION] = page;
}

DWORD WINAPI end_inside_phase(void* /*unused*/) {
  PHASETRACE_PHASE("cut short");
  ExitThread(0);
}

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view wanted = argv[1];
  PHASETRACE_PHASE("program");
  work_in_dll();
  if (wanted == "stuck-listener")
    leave_thread_in_listener();
  for (int round = 0; round < 3 && wanted == "bare-threads"; ++round)
    WaitForSingleObject(CreateThread(nullptr, 0, end_inside_phase, nullptr, 0, nullptr), INFINITE);
  if (wanted == "spoiled") {
    spoil_shared_page();
    test::plugin{argv[2]}.call("plugin_main", work_in_dll);
  }
}
