// A stranger's compiler. Another file of the program includes an autostart header.
#include <phasetrace/phase.hpp>
#include <phasetrace/version.hpp>

#include <cstdio>
#include <initializer_list>

int main() {
  PHASETRACE_PHASE("compile", "a.c");
  for (const char* function : {"f", "g", "main"})
    const phasetrace::phase guard{"inline", function};
  std::printf("%d.%d.%d\n", PHASETRACE_VERSION_MAJOR, PHASETRACE_VERSION_MINOR, PHASETRACE_VERSION_PATCH);
}
