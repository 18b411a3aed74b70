// Opens 100,000 phases inside each other, and sleeps 20 ms in the innermost.
#include "host.hpp"

#include <phasetrace/phase.hpp>

#include <unistd.h>
#include <vector>

int main() {
  // On the heap: the call stack could not go so deep under a sanitizer.
  std::vector<phasetrace::movable_phase> open(100'000);
  for (std::size_t depth = 0; depth < open.size(); ++depth)
    open[depth] = phasetrace::begin_phase("recurse", std::to_string(depth));
  usleep(20'000);
  while (!open.empty())
    open.pop_back();
  print_peak_memory();
}
