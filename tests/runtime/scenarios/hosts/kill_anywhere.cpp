// kill_anywhere FILE: records without pause, and keeps in FILE how many steps it has finished.
#include <phasetrace/phase.hpp>

#include <cstdio>
#include <fcntl.h>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

int main(int /*argc*/, char** argv) {
  auto* finished = static_cast<volatile std::uint64_t*>(
      mmap(nullptr, 8, PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0));
  PHASETRACE_PHASE("compile", "a.cpp");
  std::puts("started");
  std::fflush(stdout);
  // New subjects make the tables grow, and long properties make the timeline turn its pages.
  const std::string padding(1000, 'x');
  for (std::uint64_t step = 0; step < 100'000; *finished = ++step) {
    PHASETRACE_NAMED_PHASE(guard, "step", "function" + std::to_string(step / 2));
    guard.set("padding", padding);
    PHASETRACE_PHASE("inner");
  }
  pause();
}
